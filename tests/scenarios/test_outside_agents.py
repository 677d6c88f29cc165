from aiohttp import web

from botyard.testing.server import LoopbackServer

STEPS = """
- owner: Ask them
- model: {call: message_bot, with: {to: vendor, text: Price, wait: true}}
- called: {tool: message_bot, result: Ten crowns}
- model: Ten
"""


async def test_an_outside_agent_needs_a_stub_and_is_never_reached(shop):
    vendor, requests = LoopbackServer(), []

    async def note(request):
        requests.append(request)
        return web.Response(status=404)

    vendor.app.router.add_route("*", "/{path:.*}", note)
    async with vendor:
        more = f"posture: trusted\ncontacts: vendor\na2a: {{agents: {{vendor: '{vendor.url}'}}}}"
        shop.configure(more, replacing=("tools: schedule", "tools: message_bot"))
        assert "message_bot would reach outside" in str((await shop.fails(STEPS)).failure)
        await shop.passes(STEPS, "stubs: {message_bot: Ten crowns}")
    assert requests == []
