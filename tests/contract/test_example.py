"""The example channel, installed and tested as its author would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples/matrix-channel"


def test_it_is_under_100_lines():
    assert sum(file.read_text().count("\n") for file in EXAMPLE.glob("botyard_matrix/*.py")) < 100


def test_it_passes_the_suite_outside_the_checkout(tmp_path):
    example, installed = shutil.copytree(EXAMPLE, tmp_path / "example"), tmp_path / "installed"
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "-t", installed, example], check=True)
    env = os.environ | {"PYTHONPATH": str(installed)}
    subprocess.run([sys.executable, "-m", "pytest", "-q", "--tb=short"], cwd=example, env=env, check=True)
