import json

from botyard.testing.script import Call


async def test_the_operator_undoes_a_session_s_edits(botyard, tmp_path):
    (tmp_path / "notes").mkdir()
    (note := tmp_path / "notes/a.md").write_text("old")
    botyard.write_bot("posture: trusted\ntoolsets: [{id: files, folder: notes, access: edit_with_undo}]")
    botyard.model.queue(Call("files__write_file", path="a.md", content="new"), "done")
    await botyard("session", "start", "desk", "Rewrite it.", "--wait")
    assert note.read_text() == "new"

    (row,) = json.loads((await botyard("files", "edits", "--json")).out)
    assert (await botyard("files", "undo", row["conversation"])).out == "Undid the changes to:\nnotes/a.md\n"
    assert note.read_text() == "old"
