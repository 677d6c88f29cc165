"""Who is let in, and what ends a connection."""

import aiohttp
import pytest

from botyard import Yard
from botyard.common.errors import BotyardError
from botyard.connect.dialling import address
from botyard.definitions.bots import Http
from botyard.runtime.machines import wire
from botyard.runtime.machines.diagnosis import diagnose_machine
from botyard.store.records import Credential
from botyard.testing.server import until
from connecting import TOKEN
from harness import MEMBER, OWNER
from tls import behind_tls

ANOTHER = TOKEN[::-1]
ACTIONS = {"hello": {"description": "Greet.", "command": ["echo", "hello"]}}
OFFER = '{"actions": {}, "directories": [], "codes": false}'


async def test_a_refused_token_stops_the_machine(pair):
    await pair.serve()
    with pytest.raises(BotyardError, match="The yard refused the token"):
        await pair.dial(token=ANOTHER, actions=ACTIONS)
    assert not pair.links


async def test_a_newer_connection_replaces_an_older_one_which_does_not_come_back(pair):
    await pair.serve()
    older = await pair.connect(actions=ACTIONS)
    await pair.connect(actions={"newer": ACTIONS["hello"]})
    with pytest.raises(BotyardError, match="taken this one's place"):
        await older
    assert await pair.act("newer") == "hello"


@pytest.mark.parametrize("machines", [{"laptop": {"token": ANOTHER}}, {}])
async def test_a_changed_or_removed_token_drops_the_connection(pair, machines):
    bot = await pair.serve()
    dialler = await pair.connect(actions=ACTIONS)
    bot.configure(pair.bot_yaml(machines=machines))
    assert "No machine is connected" in await pair.act("hello")
    await pair.redial()
    with pytest.raises(BotyardError, match="The yard refused the token"):
        await dialler


async def test_a_token_may_be_a_stored_credential(pair):
    bot = await pair.serve({"token": "${LAPTOP_TOKEN:-}"})

    def store(tx):
        sealed = bot.yard._files.sealer().seal(tx, TOKEN)
        tx.credentials.add(Credential(name="LAPTOP_TOKEN", sealed=sealed, updated_at=tx.now))
        tx.emit("credential.set", name="LAPTOP_TOKEN")

    await bot.yard.store.write(store)
    await until(lambda: bot.yard.listener.outside_address)
    await pair.connect(actions=ACTIONS)
    assert await pair.act("hello") == "hello"
    await bot.yard.store.write(lambda tx: tx.credentials.delete(name="LAPTOP_TOKEN"))
    assert "No machine is connected" in await pair.act("hello")
    await until(lambda: not pair.links)


async def test_a_certificate_that_nobody_vouches_for_is_explained(pair, caplog):
    await pair.serve()
    async with behind_tls(pair.port, pair.folder) as pair.url:
        pair.dial(actions=ACTIONS)
        await until(lambda: pair.clock.sleepers)
    assert "The certificate of 127.0.0.1 is refused: self" in caplog.text and not pair.links


async def test_the_machine_dials_until_the_yard_is_back(pair):
    bot = await pair.serve()
    await pair.connect(actions=ACTIONS)
    await bot.stop()
    await pair.redial()
    await until(lambda: pair.clock.sleepers)
    await bot.start()
    await pair.redial()
    await until(lambda: pair.links)
    assert await pair.act("hello") == "hello"


@pytest.mark.parametrize(
    "frames",
    [
        ["{"],
        [OFFER.replace("{}", '{}, "version": 2')],
        [OFFER, '{"id": 1}'],
        [OFFER, "x" * (wire.LARGEST_MESSAGE + 1)],
    ],
    ids=["not JSON", "another version", "not a result", "too large"],
)
async def test_a_message_that_is_not_understood_ends_the_connection(pair, frames):
    await pair.serve()
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {TOKEN}"}) as session,
        session.ws_connect(address(pair.url)) as socket,
    ):
        for frame in frames:
            await socket.send_str(frame)
        async for _ in socket:
            pass
    assert socket.close_code != aiohttp.WSCloseCode.OK
    await until(lambda: not pair.links)


async def test_a_machine_that_stops_answering_heartbeats_is_dropped(pair, monkeypatch):
    monkeypatch.setattr(wire, "HEARTBEAT_S", 0.3)
    await pair.serve()
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {TOKEN}"}) as session,
        session.ws_connect(address(pair.url), autoping=False) as socket,
    ):
        await socket.send_str(OFFER)
        assert "welcome" in await socket.receive_str()
        await until(lambda: not pair.links)


async def test_two_machines_are_told_apart(pair):
    await pair.serve(machines={"laptop": {"token": TOKEN}, "tower": {"token": ANOTHER}})
    await pair.connect(actions=ACTIONS)
    await pair.connect(token=ANOTHER, actions={"hello": ACTIONS["hello"] | {"command": ["echo", "tower"]}})
    assert "Give `machine`: laptop and tower" in await pair.act("hello")
    assert await pair.call("work__local_agent", action="hello", machine="tower") == "tower"


async def test_doctor_and_reach_know_of_it(pair):
    bot = await pair.serve()
    spec, at = bot.yard.setup().default.machines["laptop"], Http(port=address(pair.url).port)
    assert "Start `botyard run`" in (await diagnose_machine(spec, None)).fix
    assert (await diagnose_machine(spec, at)).about == "it is not connected"
    await pair.connect(actions=ACTIONS)
    assert "connected, with the actions hello" in (await diagnose_machine(spec, at)).about
    assert "on the machine `laptop`" in "".join(await bot.say("/reach", by=OWNER))
    assert "laptop" not in "".join(await bot.say("/reach", by=MEMBER))


@pytest.mark.parametrize(
    ("machines", "expected"),
    [
        ("{a: {token: hunter2-hunter2}}", r"bot.yaml:3: machines.a.token: must be 32 to 512 random"),
        (f"{{a: {{token: {'ab' * 20}}}}}", "must be 32 to 512 random"),
        (
            f"{{a: {{token: {TOKEN}}}, b: {{token: {TOKEN}}}}}",
            "machines.b.token: bot's machine a has the same",
        ),
    ],
)
def test_a_weak_or_shared_token_is_refused(tmp_path, machines, expected):
    (tmp_path / "bot.yaml").write_text(f"instructions: Help.\ntoolsets: bot\nmachines: {machines}")
    with pytest.raises(BotyardError, match=expected) as refusal:
        Yard(tmp_path, environ={})
    assert "hunter2" not in str(refusal.value)


def test_a_token_is_not_sent_in_the_clear_unless_it_stays_here_or_is_meant_to_be():
    assert str(address("https://yard.example/bots/")) == "wss://yard.example/bots/machines"
    assert str(address("ws://[::1]:8700/machines")) == "ws://[::1]:8700/machines"
    assert str(address("http://yard.example", insecure=True)) == "ws://yard.example/machines"
    for url, expected in {
        "http://yard.example": "unencrypted",
        "ws://localhost.yard.example": "unencrypted",
        "yard.example:8700": "in full",
        "wss://yard.example?token=x": "no password or query",
    }.items():
        with pytest.raises(BotyardError, match=expected):
            address(url)


async def test_it_is_a_resource_whose_token_is_not_shown(pair):
    await pair.serve(toolsets=["system", "work"])
    shown = await pair.call("system__resource_get", kind="machine", name="laptop")
    assert "[secret]" in shown and TOKEN not in shown
