import pytest
from aiohttp import web

from botyard.channel import WebhookRequest
from botyard.testing.host import RecordingHost
from botyard.testing.server import LoopbackServer
from botyard.testing.slack import FakeSlack
from botyard_slack import people
from channels.slack.stage import running


@pytest.fixture(autouse=True)
def steady_surroundings(monkeypatch):
    for name in "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy":
        monkeypatch.delenv(name, raising=False)  # The SDK would use it even for loopback.
    monkeypatch.setattr(people, "PATIENCE", 60)


@pytest.fixture
def host():
    return RecordingHost()


@pytest.fixture
async def slack(request, host):
    async def forward(incoming):
        headers = {name.lower(): value for name, value in incoming.headers.items()}
        answer = await host.webhook(WebhookRequest(headers, await incoming.read()))
        return web.Response(status=answer.status, text=answer.body, content_type=answer.content_type)

    listener = LoopbackServer()
    listener.app.router.add_post("/", forward)
    async with listener, FakeSlack() as fake:
        fake.courier.ack_timeout = 60
        if getattr(request, "param", "socket") == "http":
            fake.events_url = listener.url
        yield fake
        assert fake.violations == []


@pytest.fixture
async def channel(slack, host):
    async with running(slack, host) as started:
        yield started
