import json

from botyard.testing.script import Fail


async def test_a_failed_session_is_retried_and_its_log_tells_of_it(botyard):
    botyard.write_bot()
    botyard.model.queue(Fail(400))
    assert (await botyard("session", "start", "desk", "Paint", "--wait")).status != 0
    assert "queued again" in (await botyard("pending", "retry", "input-1")).out

    (session,) = json.loads((await botyard("session", "list", "--json")).out)
    log = (await botyard("session", "logs", session["id"], "--details")).out
    assert ("failed  I can't answer" in log, "operator is retrying" in log) == (True, True)
