import asyncio
import time

import pytest

from botyard.common import documents
from botyard.common.confinement import Confinement, Unreadable
from botyard.common.documents import text_of
from samples import pdf

PAGE = b"<html><head><title>Leave</title><script>x()</script></head><body><p>Ask Olga.</p></body></html>"


@pytest.mark.parametrize(
    ("content", "name", "text"),
    [
        ("\ufeff# Blåbær".encode(), "notes.md", "# Blåbær"),
        (pdf("One", "", "Two"), "no-ending", "[Page 1]\nOne\n\n[Page 2]\n[No text.]\n\n[Page 3]\nTwo"),
        (pdf("No copying", password=""), "a.pdf", "[Page 1]\nNo copying"),
        (PAGE, "leave.HTML", "Title: Leave\n\nAsk Olga."),
    ],
    ids=["markdown", "pdf", "restricted pdf", "html"],
)
async def test_a_document_becomes_text(content, name, text):
    assert await text_of(content, name) == text


@pytest.mark.parametrize(
    ("content", "name", "why"),
    [
        (pdf("Secret", password="x"), "a.pdf", "needs a password"),
        (pdf(""), "a.pdf", "may be a scan"),
        (b"%PDF-1.7 and no more", "a.pdf", "damaged"),
        (b"PK\3\4\0\0", "a.docx", "not text, PDF or HTML"),
    ],
    ids=["encrypted", "scanned", "damaged", "binary"],
)
async def test_what_cannot_be_read_says_why(content, name, why):
    with pytest.raises(Unreadable, match=why):
        await text_of(content, name)


async def test_a_small_pdf_that_takes_for_ever_is_given_up(monkeypatch):
    monkeypatch.setattr(documents.PARSING, "seconds", 1)
    with pytest.raises(Unreadable, match="took over 1 s"):
        await text_of(pdf("Slow", drawing=b"q Q " * 5_000_000), "a.pdf")


async def test_a_parser_cannot_take_more_than_its_memory():
    with pytest.raises(Unreadable, match="over 100 MB"):
        await Confinement(seconds=60, megabytes=100, at_once=1).run(bytearray, 200_000_000)


async def test_a_stopped_turn_frees_its_worker():
    one_at_a_time = Confinement(seconds=1000, megabytes=500, at_once=1)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(one_at_a_time.run(time.sleep, 1000), 0.2)
    assert await one_at_a_time.run(len, "next") == 4
