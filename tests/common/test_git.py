import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from botyard.common.git import GitError, fetch_into, git, public_url
from repositories import Repository


async def test_a_branch_a_tag_and_a_commit_are_fetched(tmp_path):
    origin = Repository(tmp_path / "origin")
    first = origin.commit({"a.txt": "one"})
    origin.git("tag", "--annotate", "v1", "--message", "v1")
    second = origin.commit({"a.txt": "two"})
    refs = {None: second, "main": second, "v1": first, first: first, first[:8]: first}
    for number, (ref, commit) in enumerate(refs.items()):
        folder = tmp_path / str(number)
        assert await fetch_into("origin", ref, folder, base=tmp_path) == commit
        assert (folder / "a.txt").read_text() == ("one" if commit == first else "two")
    with pytest.raises(GitError, match="could not be fetched at nope"):
        await fetch_into(origin.url, "nope", tmp_path / "none")


@pytest.mark.parametrize(
    ("url", "ref"),
    [("ext::true", None), ("fd::0", None), ("--help", None), ("", None), (".", "--all"), (".", "a:b")],
)
async def test_what_is_no_source_is_refused_before_git_runs(tmp_path, url, ref):
    with pytest.raises(GitError, match="is not"):
        await fetch_into(url, ref, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://me:p@ss@example.com/a@b", "https://example.com/a@b"),
        ("https://token@example.com/a", "https://example.com/a"),
        ("ssh://git:word@example.com/a", "ssh://git@example.com/a"),
        ("git@example.com:a", "git@example.com:a"),
    ],
)
def test_a_public_url_has_no_credentials(url, public):
    assert public_url(url) == public


async def test_credentials_reach_the_server_and_nothing_else(tmp_path):
    logins = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with pytest.raises(GitError) as refusal:
            await fetch_into(f"http://me:s3cret%21@127.0.0.1:{server.server_port}/a", None, tmp_path / "copy")
        server.shutdown()
    assert f"Basic {base64.b64encode(b'me:s3cret!').decode()}" in logins
    assert "s3cret" not in str(refusal.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]


async def test_git_is_stopped_at_its_time_limit(tmp_path):
    with pytest.raises(GitError, match="did not finish"):
        await git("-c", "alias.nap=!sleep 60", "nap", cwd=tmp_path, seconds=0.1)


async def test_git_is_stopped_when_it_prints_without_end(tmp_path):
    with pytest.raises(GitError, match="printed more than"):
        await git("-c", "alias.flood=!yes", "flood", cwd=tmp_path)
