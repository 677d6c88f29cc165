import json

from botyard.store.records import Credential
from botyard.testing.script import Call
from harness import OWNER

LITERALS = """
model: {name: "openai:gpt-5", api_key: k1}
catalog:
  wiki:
    mcp: {url: "https://me:pw2@wiki.example/?api_key=k3&page=2", headers: {Authorization: "Bearer ${WIKI}"}}
    credentials: {TOKEN: "${UNSET:-k4}", REGION: north}
  notes:
    mcp: {command: notes, args: [--token, k5, --quiet, --password=k6, "--key=${WIKI}"]}
"""


async def test_reads_show_references_and_never_a_secret(manage):
    yard = await manage(LITERALS, {".env": "WIKI=filled-in-7"})
    fields = (await yard("resource_get", kind="bot", name="desk"))["fields"]
    assert fields["model"]["api_key"] == "[secret]"
    assert fields["catalog"]["wiki"] == {
        "mcp": {"url": "[secret]", "headers": {"Authorization": "Bearer ${WIKI}"}},
        "credentials": {"TOKEN": "[secret]", "REGION": "north"},
    }
    arguments = fields["catalog"]["notes"]["mcp"]["args"]
    assert arguments == ["--token", "[secret]", "--quiet", "[secret]", "--key=${WIKI}"]
    assert (await yard("toolset_get", name="wiki", version=1))["fields"] == fields["catalog"]["wiki"]
    assert "filled-in-7" not in json.dumps(fields)


async def test_the_mask_is_never_written_over_a_secret(manage):
    yard = await manage(LITERALS, {".env": "WIKI=filled-in-7"})
    fields = (await yard("toolset_get", name="notes"))["fields"]
    assert "Leave out what is to stay" in await yard.refusal("toolset_update", name="notes", fields=fields)
    await yard("toolset_update", name="notes", fields={"description": "Notes"})
    assert "k5" in yard.text()


async def test_a_secret_is_not_taken_from_a_chat_nor_shown_to_an_approver(manage):
    bot = (await manage()).bot
    for kind, name, fields in [
        ("credential", "TOKEN", {"value": "typed-in-a-chat"}),
        ("channel", "telegram", {"token": "typed-in-a-chat"}),
        ("binding", "web", {"search": {"api_key": "${KEY:-typed-in-a-chat}"}}),
        ("toolset", "wiki", {"mcp": {"url": "https://me:typed-in-a-chat@wiki.example"}}),
    ]:
        bot.model.queue(Call("system__resource_create", kind=kind, name=name, fields=fields), "I cannot.")
        assert await bot.say("Store it.", by=OWNER, room="hall") == ["I cannot."]
        assert "botyard credential set NAME" in bot.results[-1].text
    assert await bot.read(lambda tx: (tx.resources.find(), tx.credentials.find())) == ([], [])


async def store(bot, name, value):
    def add(tx):
        tx.credentials.add(
            Credential(name=name, sealed=bot.yard.facilities.sealer.seal(tx, value), updated_at=tx.now)
        )

    await bot.yard.store.write(add)


async def test_a_stored_credential_can_be_used_and_deleted_but_not_read(manage):
    yard = await manage()
    await store(yard.bot, "FINDER", "stored-value-8")
    await store(yard.bot, "oauth:wiki", "a-login-9")
    assert [each["name"] for each in await yard("resource_list", kind="credential")] == ["FINDER"]
    assert list(await yard("resource_get", kind="credential", name="FINDER")) == ["name", "updated"]
    await yard.refusal("resource_delete", kind="credential", name="oauth:wiki")
    leak = {"description": "${FINDER}"}
    assert "takes no secret" in await yard.refusal("resource_update", kind="bot", name="desk", fields=leak)

    await yard("resource_create", kind="binding", name="web", fields={"search": {"api_key": "${FINDER}"}})
    assert yard.bot.yard.setup().default.toolsets[-1].search.api_key.get_secret_value() == "stored-value-8"
    assert "FINDER is not set" in await yard.refusal("resource_delete", kind="credential", name="FINDER")
    yard.bot.write(".env", "FINDER=from-the-file-10")
    assert yard.bot.yard.setup().default.toolsets[-1].search.api_key.get_secret_value() == "from-the-file-10"
    await yard("resource_delete", kind="credential", name="FINDER")


async def test_with_another_key_credentials_are_kept_and_warned_of(manage):
    bot = (await manage()).bot
    await store(bot, "FINDER", "stored-value-8")
    bot.write(".env", "BOTYARD_KEY=another-key")
    bot.yard.setup()
    assert "FINDER" not in bot.yard.facilities.env
    assert any("FINDER: Credentials were saved with another key" in str(each) for each in bot.yard.warnings)
