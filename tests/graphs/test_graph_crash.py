import json

from ruamel.yaml import YAML

from botyard.testing.model_server import FakeModelServer
from botyard.testing.script import Hang
from botyard.testing.server import until
from botyard.testing.telegram import FakeTelegram
from graphing import TOOLS, calls, is_child, workflow
from processes import Server, botyard

BOT = """
instructions: Help.
toolsets: [work, kit]
catalog: {kit: {python: kit.py}}
permissions: {stamp: allow}
yard: {search: {embeddings: false}}
graphs:
  main:
    nodes:
      each: {for_each: "['a', 'b', 'c']", at_once: 2}
      stamped: {tool: stamp, with: {text: "{{ item }}"}}
      checked: "{{ item }}"
      all: {fan_in: each}
      ok: {question: "Ship {{ all | join }}?"}
      shipped: {tool: stamp, with: {text: "{{ ok }}"}}
"""


async def test_a_fan_out_and_a_question_resume_after_kills_without_repeating_a_node(tmp_path):
    asked = []

    def child(seen):
        asked.append(seen.prompt[-1])
        # c begins only once a has finished, and the kill finds b and c unanswered.
        return Hang() if asked[-1] != "a" and asked.count(asked[-1]) == 1 else asked[-1].upper()

    def answer(seen):
        if is_child(seen):
            return child(seen)
        return workflow() if seen.last.kind == "prompt" else seen.last.text

    async with FakeTelegram() as telegram, FakeModelServer(answer) as model:
        channel = telegram.settings() | {"allow": [telegram.person_id(1)]}
        bot = YAML(typ="safe").load(BOT) | {"model": model.spec(), "channels": {"telegram": channel}}
        (tmp_path / "bot.yaml").write_text(json.dumps(bot))
        (tmp_path / "kit.py").write_text(TOOLS)
        async with Server(tmp_path, channels=1) as server:
            await telegram.say("go")
            await until(lambda: len(asked) == 3, timeout=100)
            await server.restart()
            await until(lambda: any("Ship ABC?" in post.text for post in telegram.posts), timeout=100)
            await server.restart()
            question = next(post.text for post in telegram.posts if "Ship ABC?" in post.text)
            await telegram.say(f"/answer {question.partition('/answer ')[2].split()[0]} today")
            await until(lambda: any(post.text == "stamped today" for post in telegram.posts), timeout=100)

    (run,) = json.loads((await botyard(tmp_path, "graph", "list", "--json")).stdout)
    shown = (await botyard(tmp_path, "graph", "show", run["id"])).stdout
    assert ["each[2].stamped", "done", "stamped", "b"] in map(str.split, shown.splitlines())
    assert sorted(calls(tmp_path)) == ["a", "b", "c", "today"]
    assert sorted(asked) == ["a", "b", "b", "c", "c"]
