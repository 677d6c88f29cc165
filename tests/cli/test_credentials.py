import json

from botyard import Yard
from botyard.common import secrets
from botyard.common.words import LOCAL
from botyard.resources import Target

VALUE = "correct-horse-battery"


async def test_a_stored_credential_mends_a_yard_and_is_nowhere_in_the_clear(botyard):
    botyard.write_bot("toolsets: [{id: web, search: {provider: brave, api_key: '${FINDER}'}}]")
    assert "FINDER is not set" in (await botyard("check")).out
    assert not (botyard.root / ".botyard").exists()

    stored = await botyard("credential", "set", "FINDER", stdin=f"{VALUE}\n")
    assert stored.out == "Stored FINDER.\n"
    listed = await botyard("credential", "list", "--json")
    assert [list(row) for row in json.loads(listed.out)] == [["name", "updated"]]
    assert "FINDER is not set" in (await botyard("credential", "delete", "FINDER")).err

    async with Yard(botyard.root, environ={}) as yard:
        assert yard.setup().default.toolsets[0].search.api_key.get_secret_value() == VALUE
        await yard.ask(f"Is it {VALUE}?")
        await botyard("credential", "set", "FINDER", stdin="a-second-value")
        assert yard.setup().default.toolsets[0].search.api_key.get_secret_value() == "a-second-value"
        assert secrets.redact("a-second-value") == secrets.MASK
        kept = b"".join(path.read_bytes() for path in botyard.root.rglob("*") if path.is_file())
    assert b"Is it [secret]?" in kept
    assert VALUE.encode() not in kept and b"a-second-value" not in kept


async def test_a_stored_resource_that_breaks_a_yard_can_be_deleted(botyard):
    botyard.write_bot("toolsets: system\ncatalog: {kit: {tools: hash}}")
    async with Yard(botyard.root, environ={}) as yard:
        binding = Target(LOCAL, "desk", "binding", "kit")
        await yard.store.write(lambda tx: yard.facilities.resources.create(tx, binding, {}))
    botyard.write_bot("toolsets: system")
    assert "bot.yaml (in the database): toolsets: unknown toolset 'kit'" in (await botyard("check")).out
    assert (
        await botyard("resource", "delete", "binding", "kit")
    ).out == "Deleted the binding 'kit' (database).\n"
    async with Yard(botyard.root, environ={}) as yard:
        assert [each.id for each in yard.setup().default.toolsets] == ["system"]
