"""Small files of the kinds that people send."""

import io

from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from botyard.channel import Attachment


def attach(memory, contents, **options):
    """Attachments, by name, that the in-memory channel can download."""
    files = []
    for name, content in contents.items():
        files.append(Attachment(str(len(memory.downloads)), name, **options))
        memory.downloads[files[-1].handle] = content
    return tuple(files)


def pdf(*pages, password=None, drawing=b""):
    """A page for each text. `drawing` is added to the content of each."""
    writer = PdfWriter()
    font = _names(Type="Font", Subtype="Type1", BaseFont="Helvetica")
    for text in pages:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        page[NameObject("/Resources")] = _names(Font=_names(F1=font))
        content.set_data(f"BT /F1 12 Tf 50 750 Td ({text}) Tj ET ".encode() + drawing)
        page.replace_contents(content.flate_encode())
    if password is not None:
        writer.encrypt(password, "the owner's", algorithm="AES-128")
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def picture(colour="red", size=(8, 8), kind="PNG", mode="RGB", **options):
    Image.new(mode, size, colour).save(saved := io.BytesIO(), kind, **options)
    return saved.getvalue()


def _names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(f"/{value}") if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )
