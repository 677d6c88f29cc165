import json
from pathlib import Path


async def test_list_path_and_delete(botyard):
    botyard.write_bot("workspaces: {templates: {default: {files: {a.md: tea}}}}")
    session = (await botyard("session", "start", "desk", "Work.")).out.strip()
    (listed,) = json.loads((await botyard("workspace", "list", "--json")).out)
    assert listed["sessions"] == [session]
    folder = Path((await botyard("workspace", "path", session)).out.strip())
    assert (folder / "a.md").read_text() == "tea"

    refused = await botyard("workspace", "delete", listed["id"])
    assert (refused.status, f"in use by the session {session}" in refused.err) == (1, True)
    assert folder.exists()
