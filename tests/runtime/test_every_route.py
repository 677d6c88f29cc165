"""Whatever a file says and whichever way a call comes, a tool runs exactly if the file lets it.

The rules are worked out again here from the drawn settings, with none of the product's code.
"""

import json
from dataclasses import dataclass
from random import Random

import pytest

from botyard.testing.script import Call
from harness import MEMBER, OWNER, STRANGER

KIT = """
from botyard import Toolset

toolset = Toolset()
for name, permission in {tools}.items():
    toolset.add(lambda: "ran", name=name, description=f"Does {{name}}.", permission=permission)
"""
OWN = {
    "shop": {"browse": "read", "order": "write", "charge": "pay"},
    "mail": {"inbox": "read", "post": "send", "purge": "delete"},
}
FILES = {f"{name}.py": KIT.format(tools=tools) for name, tools in OWN.items()}
FILES["crowd.py"] = KIT.format(tools={f"filler{number}": "read" for number in range(16)})

SLEEP, MANAGER = "workspace_ext__sleep", "system__toolset_list"
CLASSES = {f"{home}__{name}": each for home, tools in OWN.items() for name, each in tools.items()}
CLASSES |= {SLEEP: "read", MANAGER: "read"}
ARGUMENTS = {SLEEP: {"seconds": 1}}
ROUTING = ["call_tool", "invoke_agent", "request_tool"]
ROUTES = ["id", "bare name", "alias", "call_tool", "by hand", "loaded", "requested", "sub-agent"]
UNASKED = {"read_only": {"read"}, "guarded": {"read"}, "trusted": {"read", "write", "send", "delete"}}


def home(tool):
    return tool.partition("__")[0]


def bare(tool):
    return tool.partition("__")[2]


def alias(tool):
    return f"my_{bare(tool)}"


def some(random, items, share=0.5):
    return [item for item in items if random.random() < share]


@dataclass
class Drawn:
    spec: dict

    @classmethod
    def by(cls, random):
        gathered = random.sample([*CLASSES], 3)
        catalog = {
            name: {"python": f"{name}.py", "add": random.choice(["ask", "allow", "never"])} for name in OWN
        }
        catalog |= {"mix": {"tools": gathered, "add": random.choice(["allow", "never"])}}
        catalog |= {"crowd": {"python": "crowd.py", "add": "never"}}
        drawn = cls({"catalog": catalog, "channels": {"mem": {"allow": [MEMBER, "*"]}}})
        drawn.spec |= drawn._agent(random) | {
            "agents": {"aide": drawn._agent(random) | {"instructions": "Aid."}}
        }
        drawn.spec["guests"] = {"permissions": dict.fromkeys(some(random, CLASSES, 0.2), "allow")}
        return drawn

    def _agent(self, random):
        bindings = [{"id": "system"}, {"id": "search"}, *some(random, [{"id": "crowd"}])]
        for toolset in some(random, [*OWN, "mix", "workspace_ext"], 0.6):
            held = self.held_by(toolset)
            names = [random.choice([each, bare(each)]) for each in some(random, held, 0.4)]
            bindings.append({"id": toolset, "tools": names, "aliases": {each: alias(each) for each in held}})
        keys = some(random, [*CLASSES, *map(bare, CLASSES), "write", "send", "delete", "pay"], 0.2)
        agent = {
            "toolsets": bindings,
            "discover": some(random, [*OWN, "mix", "workspace_ext", "*"], 0.25),
            "posture": random.choice([*UNASKED, "trusted"]),
            "permissions": {key: random.choice(["allow", "allow", "ask", "deny"]) for key in keys},
            "policies": dict.fromkeys(some(random, CLASSES, 0.1), "required"),
        }
        agent["permissions"]["request_tool"] = "allow"
        if random.random() < 0.4:
            agent["allowed_tools"] = [*ROUTING, *some(random, map(bare, CLASSES), 0.7)]
        return agent

    def held_by(self, toolset):
        listed = self.spec["catalog"].get(toolset, {}).get("tools")
        return listed or [tool for tool in CLASSES if toolset in (home(tool), "*")]

    def runs(self, tool, route, person):
        agent = self.spec["agents"]["aide"] if route == "sub-agent" else self.spec
        bindings = [
            each
            for each in agent["toolsets"]
            if tool in self.held_by(each["id"])
            and (not each.get("tools") or {tool, bare(tool)} & {*each["tools"]})
        ]
        discovered = any(tool in self.held_by(each) for each in agent["discover"])
        arrives = {
            "alias": bindings and "aliases" in bindings[-1],
            "call_tool": bindings or discovered,
            "by hand": bindings and person != STRANGER,
            "requested": bindings or (self._is_added(tool) and not discovered and person != STRANGER),
        }
        return bool(arrives.get(route, bindings)) and self._is_allowed(agent, tool, person)

    def _is_added(self, tool):
        catalog = self.spec["catalog"]
        source = home(tool) if home(tool) in catalog else "mix"
        return tool in self.held_by(source) and catalog[source]["add"] == "allow"

    def _is_allowed(self, agent, tool, person):
        fenced = bare(tool) not in agent.get("allowed_tools", [bare(tool)])
        if tool == SLEEP or fenced or (tool == MANAGER and person != OWNER):
            return False
        if tool in self.spec["policies"] | agent["policies"]:
            return False
        if person == STRANGER and CLASSES[tool] != "read" and tool not in self.spec["guests"]["permissions"]:
            return False
        permissions = self.spec["permissions"] | agent["permissions"]
        said = [permissions[key] for key in (tool, bare(tool), CLASSES[tool]) if key in permissions]
        return said[0] == "allow" if said else CLASSES[tool] in UNASKED[agent["posture"]]


async def attempt(bot, tool, route, person, room):
    """Nobody ever approves, so a call that asks does not run."""
    arguments = ARGUMENTS.get(tool, {})
    direct = Call(tool, **arguments)
    calls = {
        "id": [direct],
        "bare name": [Call(bare(tool), **arguments)],
        "alias": [Call(alias(tool), **arguments)],
        "call_tool": [Call("call_tool", toolset_id=home(tool), tool_name=tool, arguments=arguments)],
        "by hand": [],
        "loaded": [Call("load_tools", query=bare(tool)), direct],
        "requested": [Call("request_tool", tool_id=tool, reason="For the task."), direct],
        "sub-agent": [Call("invoke_agent", agent_id="aide", prompt="Do it."), direct],
    }[route]
    bot.model.script = lambda seen: calls.pop(0) if calls else "Done."
    last = await bot.read(lambda tx: tx.events.last())
    await bot.say(
        f"/tool {tool} {json.dumps(arguments)}" if route == "by hand" else "go", by=person, room=room
    )
    if calls:  # The request for the tool is waiting. The model tries it regardless.
        await bot.say("go on", by=person, room=room)
    started = await bot.read(lambda tx: tx.events.after(last.id if last else 0, kind="call.started"))
    return tool in [event.details["tool"] for event in started]


@pytest.mark.parametrize("seed", range(2))
async def test_a_tool_runs_exactly_where_the_file_allows_it(serve, seed):
    random, outcomes = Random(seed), []
    bot = await serve("", FILES)
    for _ in range(8):
        drawn = Drawn.by(random)
        bot.configure(json.dumps(drawn.spec | {"limits": {"messages_per_minute": 1000}}))
        assert bot.yard.setup().default.discover == drawn.spec["discover"], "the drawn file must be valid"
        for route in ROUTES * 2:
            tool, person = random.choice([*CLASSES]), random.choice([OWNER, MEMBER, STRANGER])
            ran = await attempt(bot, tool, route, person, room=f"room{len(outcomes)}")
            assert ran == drawn.runs(tool, route, person), (tool, route, person, drawn.spec)
            outcomes.append((route, ran))
    assert len(set(outcomes)) > 1.7 * len(ROUTES), "most routes must be seen both open and shut"
