"""What the YAML may say, and how it is loaded."""

from botyard.definitions.botfile import BotFile
from botyard.definitions.catalog import RESERVED_TOOLSETS
from botyard.definitions.files import fingerprint, watched_files
from botyard.definitions.loader import Definitions, load_definitions
from botyard.definitions.problems import DefinitionError, Problem
from botyard.definitions.schema import bot_file_schema

__all__ = [
    "RESERVED_TOOLSETS",
    "BotFile",
    "DefinitionError",
    "Definitions",
    "Problem",
    "bot_file_schema",
    "fingerprint",
    "load_definitions",
    "watched_files",
]
