"""Collections that follow a folder."""

import asyncio
import os

import pytest

from botyard.testing.server import until
from botyard.toolsets.knowledge import folders, view
from harness import OWNER, STRANGER
from knowing import HANDBOOK, ask, settings, stored, use
from samples import pdf

LEAVE = "# Leave\n\n## Parental\n\nParents get twelve weeks.\n\n## Sick\n\nCall in before nine.\n"


@pytest.fixture
async def bot(serve):
    return await serve(settings(**HANDBOOK), {"docs/hr/leave.md": LEAVE})


async def test_each_kind_of_file_is_cited_and_a_bad_one_sinks_nothing(bot, caplog):
    docs = bot.root / "docs"
    (docs / "Car Policy.PDF").write_bytes(pdf("Contents", "Mileage is repaid monthly"))
    (docs / "wifi.html").write_text(
        "<html><body><script>secretly()</script><p>The wifi is Otter.</p></body></html>"
    )
    (docs / "notepad.txt").write_bytes("\ufeff# Café\r\nEspresso is free.\r\n".encode())
    (docs / os.fsdecode(b"caf\xe9.txt")).write_bytes(b"Latte costs \xa32.")
    (docs / "broken.pdf").write_bytes(b"%PDF-1.4 no more")
    (docs / "budget.xlsx").write_bytes(b"PK\0")

    assert "Source: hr/leave.md (in handbook), Leave > Parental\n" in await ask(bot, "parent", by=STRANGER)
    assert "Car Policy.PDF (in handbook), Page 2, offset" in await ask(bot, "mileage")
    assert "Otter" in await ask(bot, "wifi") and "Nothing matches" in await ask(bot, "secretly")
    assert "notepad.txt (in handbook), Café\n# Café\nEspresso" in await ask(bot, "espresso")
    before = await stored(bot)
    assert "Latte" in await ask(bot, "latte")
    assert (await use(bot, "get_page", page="hr/leave.md")).endswith(LEAVE)
    report = await use(bot, "lint")
    assert (
        "Unreadable: broken.pdf (in handbook): it is damaged" in report and "Not read: budget.xlsx" in report
    )
    assert caplog.text.count("broken.pdf is left out") == 1 and await stored(bot) == before


async def test_changes_show_at_the_next_query_also_after_a_stop(bot):
    page = bot.root / "docs/hr/leave.md"
    assert "twelve" in await ask(bot, "parents")
    was = page.stat()
    page.write_text(LEAVE.replace("twelve", "twenty"))
    os.utime(page, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert "twenty" in await ask(bot, "parents")

    await bot.stop()
    page.rename(bot.root / "docs/away.md")
    bot.write("docs/new.md", "Dogs are welcome.")
    await bot.start()
    assert await use(bot, "list_pages") == "handbook (2 pages):\n- away.md\n- new.md"
    (bot.root / "docs/away.md").unlink()
    assert "Nothing matches" in await ask(bot, "parents")

    bot.configure(settings())
    assert await ask(bot, "dogs") == "There are no pages."
    assert await stored(bot) == []


async def test_nothing_hidden_or_outside_is_read(serve, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "private.md").write_text("zebra")
    files = {
        ".env": "SHOP_TOKEN=zebra-0123456789",
        ".git/a.md": "zebra",
        "data/b.md": "zebra",
        "~$c.txt": "zebra",
    }
    yard = {"database": "sqlite:///data/yard.db", "drain": "0s"}
    bot = await serve(settings(knowledge={"all": "."}, yard=yard), files | {"ok.md": "A horse."})
    (bot.root / "link.md").symlink_to(outside / "private.md")
    (bot.root / "linked").symlink_to(outside)
    (bot.root / "env.txt").symlink_to(".env")
    os.mkfifo(bot.root / "pipe.txt")
    assert await use(bot, "list_pages") == "all (1 page):\n- ok.md"


async def test_its_pages_change_only_with_the_folder(bot):
    saved = await use(
        bot, "save", collection="handbook", page="hr/leave.md", text="No", shared=True, by=OWNER
    )
    assert "follows a folder" in saved
    assert "goes when that file does" in await use(bot, "delete", page="hr/leave.md", shared=True, by=OWNER)


async def test_a_missing_folder_is_told(serve):
    bot = await serve(settings(**HANDBOOK))
    assert "docs does not exist" in await ask(bot, "leave")
    assert "Did you mean 'handbook'" in await ask(bot, "leave", collection="handbok")
    assert any("no folder docs" in str(each) for each in bot.yard.warnings)


async def test_a_slow_folder_holds_up_no_query(bot, monkeypatch):
    await ask(bot, "parents")
    go_on = asyncio.Event()

    async def slowly(content, name):
        await go_on.wait()
        return content.decode()

    monkeypatch.setattr(folders, "text_of", slowly)
    monkeypatch.setattr(view, "FOLDER_PATIENCE_S", 0.05)
    bot.write("docs/big.txt", "Parents park free.")
    answer = await ask(bot, "parents")
    assert "twelve" in answer and "still being read" in answer
    go_on.set()
    await until(lambda: bot.read(lambda tx: tx.articles.first(name="big.txt")))


async def test_lint_finds_broken_links_and_duplicates(bot):
    assert await use(bot, "lint") == "Nothing is wrong. Pages checked: 1."
    fine = "[a](hr/leave.md#sick) [b](hr/leave) [c](hr/) ![d](my%20map.png) [[Leave]] [e](#top) [f](../x.md)"
    bot.write("docs/my map.png", "")
    bot.write(
        "docs/index.md",
        f"{fine} [g](https://example.com/h) `[i](code.md)` [j](pay.md) [[Perks]]\n\n[k]: k.md",
    )
    bot.write("docs/copy.md", LEAVE.upper())
    assert (await use(bot, "lint")).splitlines() == [
        "Broken link: index.md (in handbook) links to Perks.",
        "Broken link: index.md (in handbook) links to pay.md.",
        "Broken link: index.md (in handbook) links to k.md.",
        "Duplicate: 100% of hr/leave.md (in handbook) is also in copy.md (in handbook).",
    ]
