import asyncio
import json

import pytest

from botyard.runtime import pending
from botyard.runtime.graphs import history
from botyard.testing.script import Call, Fail, Hang
from botyard.testing.server import until
from graphing import BOT, FILES, calls, is_child, script, told, with_graphs, workflow
from harness import MEMBER, OWNER


@pytest.fixture
def start(serve):
    async def start(graphs, bot=BOT, **inputs):
        yard = await serve(with_graphs(graphs, bot), FILES)
        yard.model.script = script(workflow(**inputs))
        return yard

    return start


async def nothing_is_left(bot):
    def left(tx):
        return tx.waits.count(state="open") + tx.conversations.count(kind="child", status="open")

    return await bot.read(left) == 0


async def test_a_straight_line_passes_results_on_and_a_tool_node_asks_no_model(start):
    graphs = """
    main:
      inputs: {topic: What about, times: {type: number, default: 2}}
      nodes:
        draft: Write about {{ topic }}
        loud: {tool: shout, with: {text: "{{ draft }}", times: "{{ times }}"}}
        sum: {tool: calculate, with: {expression: "{{ loud | length }} + 1"}}
        final: {agent: writer, prompt: "{{ loud }} {{ sum }}"}
    """
    bot = await start(graphs, topic="{{ 7*7 }}")
    assert await bot.say("go") == ["<<WRITE ABOUT {{ 7*7 }}><WRITE ABOUT {{ 7*7 }}> 47>"]
    assert [seen.instructions.split()[0] for seen in bot.model.requests] == [
        "Help.",
        "Help.",
        "writer",
        "Help.",
    ]


async def test_a_tools_result_has_fields_if_it_is_read_as_json(start):
    node = """{tool: shout, with: {text: '{"a": 1}'}"""
    graphs = f"""
    main: {{nodes: {{t: {node}, json: true}}}}, output: "{{{{ t.A }}}}"}}
    text: {{nodes: {{t: {node}}}}}, output: "{{{{ t.A }}}}"}}
    """
    bot = await start(graphs)
    assert await bot.say("go") == ["1"]
    bot.model.script = script(workflow("text"))
    assert "needs 'json: true'" in (await bot.say("go"))[0]


async def test_only_the_latest_ended_runs_are_kept(start, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 1)
    bot = await start("main: {nodes: {a: Hi}}\nasking: {nodes: {a: {question: Well?}}}")
    for graph in ("asking", "main", "main"):
        bot.model.script = script(workflow(graph))
        await bot.say("go")
    running, _, latest = await bot.read(history.listed)
    await bot.advance(3600)
    assert await bot.read(history.listed) == [running, latest]


@pytest.mark.parametrize(
    ("inputs", "complaint"),
    [
        ({}, "needs the input 'urls'. Pages to read"),
        ({"url": []}, "has no input 'url'. Did you mean 'urls'?"),
        ({"urls": "a, b"}, "'urls' must be of the type list"),
        ({"urls": ["a"] * 101}, "101 items, and the limit is 100"),
    ],
)
async def test_wrong_inputs_are_refused(start, inputs, complaint):
    graphs = """
    main:
      inputs: {urls: {type: list, description: Pages to read}}
      nodes: {each: {for_each: urls}, read: "{{ item }}", all: {fan_in: each}}
    """
    bot = await start(graphs, **inputs)
    assert complaint in (await bot.say("go"))[0]
    assert not any(map(is_child, bot.model.requests))


async def test_fixed_branches_hold_lists_and_nested_graphs(start):
    graphs = """
    main:
      nodes:
        both: {fan_out: [first, each]}
        first: {tool: shout, with: {text: a}}
        second: {graph: twice, with: {word: "{{ first }}"}}
        each: {for_each: "['x', 'y']", as: letter}
        one: {tool: shout, with: {text: "{{ letter }}"}}
        letters: {fan_in: each}
        joined: {fan_in: both}
        nothing: {for_each: "[]"}
        never: Not asked
        empty: {fan_in: nothing}
      output: {all: "{{ joined }}", first: "{{ first }}", last: "{{ letters[-1] }}", empty: "{{ empty }}"}
    twice:
      inputs: {word: Any}
      nodes: {again: {tool: shout, with: {text: "{{ word }}", times: 2}}}
    """
    (output,) = await (await start(graphs)).say("go")
    assert json.loads(output) == {
        "all": {"first": "AA", "each": ["X", "Y"]},
        "first": "A",
        "last": "Y",
        "empty": [],
    }


async def test_no_more_than_at_once_run_and_results_keep_the_lists_order(start):
    graphs = """
    main:
      nodes:
        plan: {prompt: plan, json: true}
        each: {for_each: plan.steps, at_once: 2}
        work: "{{ item }}"
        all: {fan_in: each}
    """
    bot = await start(graphs)
    gates = {name: asyncio.Event() for name in "abc"}

    async def child(seen):
        if told(seen).startswith("plan"):
            return '```json\n{"steps": ["a", "b", "c"]}\n```'
        await gates[told(seen)].wait()
        return told(seen) * 2

    bot.model.script = script(workflow(), child)
    await bot.send("go")
    await bot.requests(4)
    assert await bot.read(lambda tx: tx.node_runs.count(node="work")) == 2
    gates["b"].set()
    gates["c"].set()
    await bot.requests(5)
    gates["a"].set()
    await bot.settle()
    assert bot.texts() == ['["aa", "bb", "cc"]']


REVIEW = """
main:
  nodes:
    draft: {prompt: "Draft{% if ok %} after {{ ok }}{% endif %}", max_visits: 2, on_limit: enough}
    ok: {question: "Send {{ draft }}?", cases: {yes: end, no: draft}, else: draft, timeout: 1h}
    enough: Give up
  output: "{{ enough or draft }}"
"""


async def test_a_question_is_asked_in_the_chat_and_the_queue_and_its_answer_picks_the_path(start):
    bot = await start(REVIEW)
    (asked,) = await bot.say("go")
    assert "Send <Draft>?" in asked
    (item,) = await bot.read(pending.awaiting)
    assert item.about == "Send <Draft>?"
    assert "Send <Draft after shorter>?" in (await bot.say(f"/answer {item.id} shorter", by=OWNER))[
        -1
    ] + "".join(bot.texts(MEMBER))
    assert (await bot.press("yes"))[-1] == "<Draft after shorter>"


async def test_a_cycle_stops_at_its_bound_and_the_run_keeps_its_definition(start):
    bot = await start(REVIEW)
    await bot.say("go")
    bot.configure(BOT)
    await bot.restart()
    await bot.press("no")
    assert (await bot.press("no"))[-1] == "<Give up>"


async def test_an_answer_that_matches_no_case_has_the_question_asked_again(start):
    graphs = """
    main:
      inputs: {sizes: {type: list, default: [S, M]}}
      nodes: {size: {question: Which?, choices: "{{ sizes }}", cases: {s: end, m: end}}}
    """
    bot = await start(graphs)
    await bot.say("go")
    (item,) = await bot.read(pending.awaiting)
    assert "Please answer with one of: s, m" in "".join(await bot.say(f"/answer {item.id} XL"))
    assert (await bot.press("M"))[-1] == "M"


async def test_a_graph_cannot_hold_the_process_with_computing(start, monkeypatch):
    monkeypatch.setattr("botyard.runtime.graphs.runner.LONGEST_STRETCH_S", -1)
    bot = await start("main: {nodes: {a: {branch: '1', cases: {1: a, 2: end}, max_visits: 400}}}")
    assert "The graph computed for over" in (await bot.say("go"))[0]
    assert await nothing_is_left(bot)


async def test_forgetting_a_person_erases_their_run(start):
    bot = await start(REVIEW)
    await bot.say("go")
    await bot.yard.store.write(lambda tx: tx.erase(f"mem:{MEMBER}"))
    assert await bot.read(lambda tx: tx.graph_runs.count() + tx.node_runs.count()) == 0


async def test_an_unanswered_question_fails_its_node(start):
    bot = await start(REVIEW)
    await bot.say("go")
    assert await bot.advance(3600) == ["The node 'ok' failed: Nobody answered in 1h."]


@pytest.mark.parametrize(("n", "output"), [(1, "SMALL"), (9, "BIG"), ("x", "The node 'size' failed: ")])
async def test_a_branch_follows_its_expression(start, n, output):
    graphs = """
    main:
      inputs: {n: A number}
      nodes:
        size: {branch: n > 5, cases: {true: big, no: small}}
        big: {tool: shout, with: {text: big}, next: end}
        small: {tool: shout, with: {text: small}}
    """
    assert (await (await start(graphs, n=n)).say("go"))[0].startswith(output)


FAILING = """
main:
  nodes:
    both: {fan_out: [slow, ask, wait], %s}
    slow: {graph: inner}
    ask: {question: Well?}
    wait: Wait
    bad: {tool: shout, with: {text: bad}}
    joined: {fan_in: both}
    sorry: "{{ joined }}%s"
inner:
  nodes: {stuck: {tool: hang}}
"""


@pytest.mark.parametrize(
    ("parts", "output"),
    [
        (("", ""), "The node 'both' failed: The node 'bad' failed: That cannot be shouted."),
        (("on_error: sorry", "{{ error }}"), "<The node 'bad' failed: That cannot be shouted.>"),
    ],
)
async def test_a_failed_node_cancels_its_siblings_and_fails_the_run_unless_it_is_caught(start, parts, output):
    bot = await start(FAILING % parts)

    async def child(seen):
        await until(lambda: "hang" in calls(bot.root) and bot.sent)
        return f"<{told(seen)}>"

    bot.model.script = script(workflow(), child)
    assert (await bot.say("go"))[1:] == [output]
    assert await nothing_is_left(bot)


@pytest.mark.parametrize("command", ["/stop", "/new"])
async def test_stopping_cancels_the_whole_run(start, command):
    bot = await start(FAILING % ("", ""))
    bot.model.script = script(workflow(), lambda seen: Hang())
    await bot.send("go")
    await until(lambda: "hang" in calls(bot.root) and bot.sent and len(bot.model.requests) == 2)
    await bot.say(command)
    assert await nothing_is_left(bot)
    assert (calls(bot.root), len(bot.model.requests)) == (["hang"], 2)
    assert [run["state"] for run in await bot.read(history.listed)] == ["cancelled"]
    await bot.advance(8 * 24 * 3600)
    assert await bot.read(lambda tx: tx.graph_runs.count() + tx.node_runs.count()) == 0


async def test_a_tool_node_waits_for_approval(start):
    bot = await start("main: {nodes: {a: {tool: stamp, with: {text: x}}}}")
    assert "Approval needed" in (await bot.say("go", by=OWNER))[0]
    assert calls(bot.root) == []
    assert (await bot.press("Approve", by=OWNER))[-1] == "stamped x"


async def test_an_interrupted_write_is_not_repeated(start):
    bot = await start("main: {nodes: {a: {tool: hang}}}")
    await bot.send("go")
    await until(lambda: calls(bot.root))
    await bot.restart()
    await bot.settle()
    assert bot.texts()[0].startswith("The node 'a' failed: Outcome unknown")
    assert calls(bot.root) == ["hang"]


async def test_tool_only_graphs_are_bounded_by_the_budget_even_with_on_error(start):
    graphs = "main: {nodes: {a: {tool: shout, with: {text: bad}, on_error: a, max_visits: 99}}}"
    bot = await start(graphs, BOT + "limits: {graph_nodes: 3}")
    assert (await bot.say("go"))[-1] == "This request has used up its budget of graph nodes."
    assert len(calls(bot.root)) == 3


async def test_a_graph_that_invokes_itself_through_a_tool_stops_at_the_depth_limit(start):
    bot = await start("main: {nodes: {a: {tool: invoke_workflow, with: {id: main}}}}")
    assert "nested 8 deep" in (await bot.say("go"))[0]


async def test_outside_content_read_by_a_node_marks_the_callers_request(start, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/a.txt").write_text("hello")
    graphs = """
    main:
      nodes:
        read: {tool: read_file, with: {path: a.txt}}
        set: {tool: schedule, with: {action: create, every: 1d, text: "{{ read }}"}}
    """
    bot = await start(graphs, "toolsets: [work, bot, {id: files, folder: inbox}]")
    assert "since I have just read outside content" in (await bot.say("go"))[0]


async def test_delegate_runs_side_by_side_and_one_failure_loses_nothing(serve):
    bot = await serve(BOT, FILES)
    tasks = [
        {"prompt": "{{ a }}", "tools": ["shout", "calculate"]},
        {"prompt": "b", "tools": []},
        {"prompt": "c"},
    ]

    async def child(seen):
        await bot.requests(4)
        return Fail(400) if told(seen) == "b" else f"<{told(seen)}>"

    bot.model.script = script(Call("work__delegate", tasks=tasks), child)
    results = json.loads((await bot.say("go"))[0])
    assert (results["task_1"], list(results["task_2"]), results["task_3"]) == ("<{{ a }}>", ["error"], "<c>")
    tools = {told(seen): set(seen.tools) for seen in bot.model.requests if is_child(seen)}
    assert tools["{{ a }}"] == {"kit__shout", "system__call_tool", "work__task_complete"}
    assert tools["b"] == {"work__task_complete"}
    assert "kit__stamp" in tools["c"]


async def test_a_model_can_find_a_graph_and_learn_its_inputs(start):
    bot = await start("digest: {description: Sum up the news, inputs: {topic: The subject}, nodes: {a: Hi}}")
    bot.model.queue(
        [
            Call("search__search_graphs", query="news"),
            Call("search__registry_search", query="news"),
            Call("search__registry_lookup", id="digest"),
            Call("work__invoke_workflow"),
        ],
        "ok",
    )
    await bot.say("hello")
    found, brief, card = (json.loads(result.text)[0] for result in bot.results[:3])
    assert found["inputs"] == card["inputs"] == {"topic": {"description": "The subject", "required": True}}
    assert (brief["kind"], card["use"][0]["arguments"]) == ("graph", {"id": "digest"})
    assert "- digest(topic) Sum up the news" in bot.results[3].text
    assert "- digest(topic)" in bot.model.requests[0].instructions
