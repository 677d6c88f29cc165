import json

from botyard.testing.script import Call
from botyard.testing.server import until


async def test_a_parked_session_is_listed_followed_and_answered(botyard):
    botyard.write_bot("toolsets: [work]\nposture: trusted")
    botyard.model.queue(Call("work__platform_action", action="scan"), "No scanner.\nSorry.")
    waiting = botyard.start("session", "start", "desk", "Scan it", "--wait")

    async def parked():
        rows = json.loads((await botyard("session", "list", "--json")).out)
        return [row for row in rows if row["status"] == "parked"]

    await until(lambda: botyard.model.requests)
    (row,) = await until(parked)
    assert {"id", "bot", "agent", "status", "started", "result", "workspace"} < row.keys()
    assert "(scan) until" in row["waits_for"]

    following = botyard.start("session", "logs", row["id"], "--follow", "--json")
    assert (await botyard("session", "answer", row["id"], "jammed", "--error")).status == 0
    assert (await waiting.ended()).stdout == "No scanner.\nSorry.\n"
    lines = [json.loads(line) for line in (await following.ended()).stdout.splitlines()]
    assert [line["kind"] for line in lines] == ["input", "call", "wait", "error", "reply"]
    assert lines[3]["text"] == "jammed"
