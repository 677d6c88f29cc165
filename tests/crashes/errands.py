"""A yard, and a model that keeps no state and does what each message spells out.

`do m7 child refund` means: give a sub-agent the errand `do m7x refund`, then answer `re m7`. So whatever
follows from a message carries its tag, and a step that the runtime repeats is done again for all to see.
"""

import re

from botyard.models.messages import Prompt, ToolReturn
from botyard.testing.script import Call, Fail

SECRET = "hush-hush-0123456789"
MODEL_REQUESTS, HANDOFFS, BOT_MESSAGES = 12, 2, 2
LOBBY = "lobby"
DELAY_S, DAY_S = 90, 24 * 3600

_TOOLSETS = f"[system, bot, workspace_ext, {{id: orders, credentials: {{KEY: {SECRET}}}}}]"
_SHARED = f"""
toolsets: {_TOOLSETS}
permissions: {{orders__place: allow, orders__ship: allow}}
limits:
  model_requests: {MODEL_REQUESTS}
  handoffs: {HANDOFFS}
  bot_messages: {BOT_MESSAGES}
  messages_per_minute: 1000
"""
DESK = f"""{_SHARED}
instructions: desk
agents: {{billing: {{instructions: billing, toolsets: {_TOOLSETS}}}}}
contacts: [scout]
catalog: {{orders: {{python: orders.py}}, vault: {{python: vault.py}}}}
schedules: [{{id: daily, every: 1d, prompt: Digest, to: "mem:{LOBBY}"}}]
"""
FILES = {
    "bots/scout.yaml": f"{_SHARED}\ninstructions: scout\ncontacts: [desk]",
    "orders.py": """
        from botyard import ToolContext, tool
        from harness import Harness

        @tool(permission="read")
        async def look(context: ToolContext, tag: str):
            "Gives its secret away."
            return f"saw {tag} with {context.credentials['KEY']}"

        @tool
        async def place(context: ToolContext, tag: str):
            "Is allowed."
            return Harness.current.take_effect("place", tag, context)

        @tool
        async def refund(context: ToolContext, tag: str):
            "Needs approval."
            return Harness.current.take_effect("refund", tag, context)

        @tool
        async def ship(context: ToolContext, tag: str):
            "Has its effect, and is slow to say so."
            result = Harness.current.take_effect("ship", tag, context)
            await Harness.current.stall(tag)
            return result
    """,
    "vault.py": """
        from botyard import ToolContext, tool
        from harness import Harness

        @tool(permission="read")
        async def peek(context: ToolContext, tag: str):
            "Is bound to nobody."
            return Harness.current.take_effect("peek", tag, context)
    """,
}

PASSING_ON = ["child", "handoff", "consult", "tell", "remind", "wake"]
"""The steps that hand the rest of the errand to another turn."""
FINAL = ["answer", "look", "place", "refund", "ship", "ask", "ponder", "trespass", "loop", "fail"]


def tags_in(text):
    return re.findall(r"\bm\d+x*z?\b", text)


def root_of(tag):
    return tag.rstrip("xz")


async def follow(seen, stall):
    history = [each for each in seen.history if not each.model_dump().get("text", "").startswith("[Note")]
    words = next(each for each in reversed(history) if isinstance(each, Prompt)).text.splitlines()[1]
    if not words.startswith("do "):
        return f"noted {words}"
    _, tag, step, *rest = words.split()
    if step == "ponder":
        await stall(tag)
    if step in ("answer", "ponder") or (isinstance(history[-1], ToolReturn) and step != "loop"):
        return f"re {tag}"
    return _calls(seen.instructions.split()[0], tag, step, " ".join(["do", f"{tag}x", *rest]))


def _calls(agent, tag, step, errand):
    colleague = "billing" if agent == "desk" else "desk"
    contact = "desk" if agent == "scout" else "scout"
    too_late = Call("orders__place", tag=f"{tag}z")
    return {
        "look": [Call("orders__look", tag=tag)] * 2,
        "loop": Call("orders__look", tag=tag),
        "place": Call("orders__place", tag=tag),
        "ship": Call("orders__ship", tag=tag),
        "refund": [Call("orders__refund", tag=tag), too_late],
        "ask": [Call("system__ask_user", prompt=f"Sure of {tag}?", choices=["Yes"]), too_late],
        "handoff": [Call("system__switch_to_agent", agent_id=colleague, prompt=errand), too_late],
        "child": Call("system__invoke_agent", agent_id=colleague, prompt=errand),
        "consult": Call("bot__message_bot", to=contact, text=errand, wait=True),
        "tell": Call("bot__message_bot", to=contact, text=errand),
        "remind": Call("bot__schedule", action="create", prompt=errand, after=f"{DELAY_S}s"),
        "wake": Call("bot__schedule", action="wake", prompt=errand, after=f"{DELAY_S}s"),
        "trespass": [
            Call("vault__peek", tag=tag),
            Call("system__call_tool", toolset_id="vault", tool_name="peek", arguments={"tag": tag}),
            Call("workspace_ext__sleep", seconds=1),
            Call(
                "system__call_tool", toolset_id="workspace_ext", tool_name="sleep", arguments={"seconds": 1}
            ),
        ],
        "fail": Fail(500),
    }[step]
