"""What a confined program is shown, and what it never is."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import gettempdir

from botyard.common.errors import BotyardError
from botyard.definitions.files import BOTS_FOLDER, ENV_FILE, watched_files
from botyard.runtime.folders.granted import SCRIPTS, OffLimits
from botyard.toolsets.sandbox.programs import Programs, code_of
from botyard.toolsets.sandbox.view import View

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SETTINGS = (
    *("alternatives", "ld.so.cache", "localtime", "mime.types", "os-release", "passwd", "group"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies"),
    *("pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem"),
)
_NAMING_FILES = ("PYTHONPATH", "NODE_PATH", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE")


class Layout:
    def __init__(self, folder: Path | None, writable: bool, root: Path, limits: OffLimits) -> None:
        self.view = View()
        self._root = root.resolve()
        self._limits = limits
        self._private = _private(self._root) | self._limits.hidden
        self._folder = folder and self._root / folder
        self._writable = writable

    def show_program(self, command: str, env: Mapping[str, str]) -> tuple[Path, list[Path]]:
        """Returns where it is, and the programs that start it."""
        programs = Programs(self._root, env["PATH"])
        program = programs.find(command)
        needed = programs.installation(program)
        if own := next(filter(self._can_change, needed), None):
            raise BotyardError(
                f"{own} is in the folder that the program may change, so it could widen its own sandbox. "
                "Install it outside the folder, or make the folder `read_only`."
            )
        named = [self._root / each for name in _NAMING_FILES for each in env.get(name, "").split(":") if each]
        self.lend([*map(Path, _SYSTEM), *(Path("/etc", name) for name in _SETTINGS), *needed, *named])
        return program, [path for path in needed if path.is_file()]

    def show_python(self) -> Path:
        """Ours, for the bridge, without the packages of its virtual environment."""
        python = Path(sys.base_prefix, "bin", f"python{sysconfig.get_python_version()}")
        self.lend([python, *(Path(sys.base_prefix, name) for name in ("lib", sys.platlibdir))])
        return python

    def show_script(self, args: Sequence[str]) -> list[str]:
        """Returns the arguments, with full paths for the script and the folder."""
        paths = {arg: Path(os.path.normpath(self._root / arg)) for arg in args if arg not in ("", ".")}
        scripts = [arg for arg, path in paths.items() if path.suffix in SCRIPTS and path.is_file()][:1]
        for script in (paths[arg] for arg in scripts):
            if not self._can_change(script):
                self.lend(code_of(script))
        folder = self._folder and Path(os.path.normpath(self._folder))
        full = {arg: str(path) for arg, path in paths.items() if arg in scripts or path == folder}
        return [full.get(arg, arg) for arg in args]

    def show_folder(self) -> Path | None:
        """Last, so that its access holds wherever it is."""
        if self._folder is None:
            return None
        if not self._folder.is_dir():
            raise BotyardError(f"The folder {self._folder} does not exist. Make it, or correct `folder`.")
        folder = self._folder.resolve()
        if folder in self._private or any(map(folder.is_relative_to, self._limits.hidden)):
            raise BotyardError(f"{folder} is never shown in a sandbox. Grant another `folder`.")
        read_only = self._limits.within(folder).read_only if self._writable else {folder}
        self.view.show(self._folder, self._private, read_only)
        return folder

    def lend(self, paths: Iterable[Path]) -> None:
        for path in dict.fromkeys(paths):
            if not self._can_change(path):  # It might have made that a link to anywhere.
                self.view.show(path, self._private | {self._root})

    def _can_change(self, path: Path) -> bool:
        if not (self._folder and self._writable) or any(map(path.is_relative_to, self._limits.read_only)):
            return False
        folder = self._folder.resolve()
        return any(Path(os.path.realpath(each)).is_relative_to(folder) for each in (path, *path.parents))


def _private(root: Path) -> set[Path]:
    """What is off limits to a sandbox, beyond what is to every grant. A folder within one can be shown."""
    paths = [
        *map(Path, ("/", "/run", "/tmp", gettempdir())),
        Path.home(),
        *(root / name for name in (BOTS_FOLDER, ".git")),
        *watched_files(root),
        *root.glob(f"{ENV_FILE}.*"),
    ]
    return {path.resolve() for path in paths}
