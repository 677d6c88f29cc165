"""Files in a virtual folder, which is kept in the database."""

from botyard.toolsets.files.tools import toolset

__all__ = ["toolset"]
