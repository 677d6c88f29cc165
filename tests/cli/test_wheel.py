"""The wheel, installed outside the checkout."""

import asyncio
import json
import site
import subprocess
import sys
import venv
from pathlib import Path

from botyard.testing.model_server import FakeModelServer
from botyard.testing.telegram import FakeTelegram

CHECKOUT = Path(__file__).parents[2]


def install_wheel(folder):
    """Into a new environment, which borrows this one's libraries but not its link to the checkout."""
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, CHECKOUT]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(folder / "env")
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python"]
    subprocess.run(
        [*pip, "install", "--no-deps", "--no-index", *folder.glob("*.whl")], check=True, capture_output=True
    )
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "env/bin"


async def test_init_and_run(tmp_path):
    programs = install_wheel(tmp_path)
    probe = "import botyard, botyard_telegram; print(botyard.__file__, botyard_telegram.__file__)"
    homes = subprocess.check_output([programs / "python", "-c", probe], cwd=tmp_path, text=True).split()
    assert all(Path(home).is_relative_to(tmp_path) for home in homes)

    yard = tmp_path / "yard"
    subprocess.run([programs / "botyard", "init", yard], check=True, capture_output=True)
    async with FakeTelegram() as telegram, FakeModelServer() as model:
        settings = telegram.settings()
        (yard / ".env").write_text(f"TELEGRAM_BOT_TOKEN={settings['token']}\n")
        bot = (yard / "bot.yaml").read_text().replace("model: auto", f"model: {json.dumps(model.spec())}")
        bot = bot.replace("  telegram:\n", f"  telegram:\n    api_url: {settings['api_url']}\n")
        (yard / "bot.yaml").write_text(
            bot.replace("owners: []", f"owners: [telegram:{telegram.person_id(1)}]")
        )

        server = await asyncio.create_subprocess_exec(
            programs / "botyard", "run", cwd=yard, stderr=subprocess.PIPE
        )
        try:
            model.queue("Hello from the wheel")
            await telegram.say("hello")
            await telegram.wait_for_text("Hello from the wheel")
        finally:
            server.terminate()
            _, log = await server.communicate()
    assert server.returncode == 0
    assert b"assistant on slack: off, because its bot_token is empty" in log
