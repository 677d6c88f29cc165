"""Who gets to the console."""

import socket

import pytest

from botyard.service.console.links import sign_in_link
from processes import reserved_port
from visiting import ANY_PORT, visiting


async def test_a_link_signs_in_once_and_signing_out_ends_it(serve):
    bot = await serve(ANY_PORT)
    async with visiting(bot.yard, signed_in=False) as client:
        assert (await client.get("/")).status_code == 401
        link = await sign_in_link(bot.yard)
        assert "HttpOnly" in (await client.get(link)).headers["Set-Cookie"]
        page, cookies = await client.get("/"), dict(client.cookies)
        assert ("desk" in page.text, "default-src 'self'" in page.headers["Content-Security-Policy"]) == (
            True,
            True,
        )

        await client.post("/sign-out")
        assert (await client.get(link)).status_code == 401
        client.cookies = cookies
        assert (await client.get("/")).status_code == 401


async def test_a_link_expires(serve):
    bot = await serve(ANY_PORT)
    async with visiting(bot.yard, signed_in=False) as client:
        link = await sign_in_link(bot.yard)
        await bot.advance(3601)
        assert "over an hour old" in (await client.get(link)).text


async def test_a_cookie_that_other_ports_are_sent_lasts_half_a_day(serve):
    bot = await serve(ANY_PORT)
    async with visiting(bot.yard) as client:
        await bot.advance(12 * 3600)
        assert (await client.get("/")).status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "elsewhere.example"}, 421),
        ({"Host": "localhost.elsewhere.example"}, 421),
        ({"Host": "localhost:no"}, 421),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}, 403),
    ],
)
async def test_other_sites_and_names_are_refused(serve, headers, status):
    bot = await serve(ANY_PORT)
    async with visiting(bot.yard) as client:
        assert (await client.post("/sign-out", headers=headers)).status_code == status
        assert (await client.get("/")).status_code == 200


async def test_the_public_port_has_no_console(serve):
    bot = await serve("yard: {http: {port: 0}, public: {port: 0}}")
    async with visiting(bot.yard) as client:
        for path in ("/", "/static/console.css", "/api/openapi.json"):
            assert (await client.get(bot.yard.listener.outside_address + path)).status_code == 404


async def test_a_second_yard_on_a_port_gets_a_spare_one(serve, caplog):
    with reserved_port() as port, socket.create_server(("127.0.0.1", port)):
        bot = await serve(f"yard: {{http: {{port: {port}}}}}")
        async with visiting(bot.yard) as client:
            assert (client.base_url.port != port, (await client.get("/")).status_code) == (True, 200)
    assert "spare port" in caplog.text


async def test_a_malformed_request_leaves_no_traceback_in_the_log(serve, caplog):
    bot = await serve(ANY_PORT)
    async with visiting(bot.yard) as client:
        refused = await client.post("/sign-out", content=b"not gzip", headers={"Content-Encoding": "gzip"})
        assert (refused.status_code, (await client.get("/")).status_code) == (400, 200)
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []
