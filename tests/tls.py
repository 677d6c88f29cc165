"""A proxy with TLS, as stands before a yard that is reached from another host."""

import asyncio
import ssl
import subprocess
from contextlib import asynccontextmanager, closing, suppress

_SELF_SIGNED = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=yard
-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"""


@asynccontextmanager
async def behind_tls(port, folder):
    """Gives its URL, and writes certificate.pem in the folder."""
    await asyncio.to_thread(subprocess.run, _SELF_SIGNED.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate.pem", folder / "key.pem")

    async def relay(reader, writer):
        from_yard, to_yard = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(_copy(reader, to_yard), _copy(from_yard, writer))

    with closing(await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)) as server:
        yield f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def _copy(reader, writer):
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(65536):
            writer.write(chunk)
