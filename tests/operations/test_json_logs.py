import json
import signal

from botyard.testing.model_server import FakeModelServer
from botyard.testing.script import Call
from processes import Server, botyard

KIT = """
import os
from botyard import tool

@tool(permission="read")
def look():
    "Make a noise."
    print("printed hunter2-9x")
    os.system("echo from a child >&2")
    raise KeyError("hunter2-9x")
"""


async def test_every_line_is_json_with_its_ids_and_no_secret(tmp_path, monkeypatch):
    monkeypatch.setattr("processes._INHERITED", ("PATH", "HOME", "BOTYARD_LOG_FORMAT"))
    monkeypatch.setenv("BOTYARD_LOG_FORMAT", "json")
    (tmp_path / "kit.py").write_text(KIT)
    (tmp_path / ".env").write_text("KIT_PASSWORD=hunter2-9x")
    async with FakeModelServer() as model:
        bot = {"instructions": "Help.", "model": model.spec(), "yard": {"http": {"port": 0}}}
        catalog = {"kit": {"python": "kit.py", "credentials": {"P": "${KIT_PASSWORD}"}}}
        (tmp_path / "bot.yaml").write_text(json.dumps(bot | {"toolsets": ["kit"], "catalog": catalog}))
        model.queue(Call("look"), "Done")
        async with Server(tmp_path) as server:
            await botyard(tmp_path, "chat", "-m", "Look")
            server.signal(signal.SIGTERM)
            assert await server.exit_code() == 0

    lines = [json.loads(line) for line in server.log.splitlines()]
    (failure,) = [line for line in lines if "Traceback" in line["message"]]
    assert {"bot", "conversation_id", "turn_id", "call_id"} <= failure.keys()
    assert {"printed [secret]", "from a child", "Stopped"} <= {line["message"] for line in lines}
    (turn,) = [line for line in lines if "turn_id" in line and line is not failure]
    assert (turn["work"], turn["outcome"], turn["turn_id"]) == ("turn", "ok", failure["turn_id"])
    assert turn["conversation_id"] == failure["conversation_id"]
    assert "hunter2" not in server.log
    assert "botyard_sk_" not in server.log


async def test_so_is_the_reason_for_not_starting(tmp_path):
    ended = await botyard(tmp_path, "run", "--log-format", "json")
    assert (ended.returncode, json.loads(ended.stderr)["level"]) == (1, "critical")
