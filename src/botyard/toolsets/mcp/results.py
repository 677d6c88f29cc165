"""From a server's result to what a model is told."""

import binascii
import json
from base64 import b64decode
from contextlib import suppress
from typing import Any

import mcp_types as mcp

from botyard.tools import Image, ToolError, ToolResult


def result_of(result: mcp.CallToolResult) -> ToolResult:
    parts = [_part(block) for block in result.content]
    texts = [part for part in parts if isinstance(part, str)]
    if (data := result.structured_content) is not None and not any(_repeats(text, data) for text in texts):
        texts.append(json.dumps(data, ensure_ascii=False))
    if result.is_error:
        raise ToolError("\n".join(texts) or "The tool failed, and did not say why.")
    return ToolResult("\n".join(texts), [part for part in parts if isinstance(part, Image)])


def _part(block: mcp.ContentBlock) -> str | Image:
    match block:
        case mcp.TextContent(text=text) | mcp.EmbeddedResource(resource=mcp.TextResourceContents(text=text)):
            return text
        case mcp.ResourceLink():
            return f"[{block.name}]({block.uri}) {block.description or ''}".rstrip()
        case mcp.EmbeddedResource(resource=mcp.BlobResourceContents() as file):
            return _binary(file.blob, file.mime_type or "binary")
    assert isinstance(block, mcp.ImageContent | mcp.AudioContent)
    return _binary(block.data, block.mime_type)


def _binary(encoded: str, media_type: str) -> str | Image:
    if media_type.startswith("image/"):
        with suppress(binascii.Error):
            return Image(b64decode(encoded.encode()), media_type)
    return f"[Left out: {media_type} data, which cannot be shown.]"


def _repeats(text: str, data: Any) -> bool:
    """Servers are advised to send their data as text too. Some wrap a bare value in `result`."""
    spellings = [text]
    with suppress(ValueError):
        spellings.append(json.loads(text))
    return any(data in (each, {"result": each}, {"content": each}) for each in spellings)
