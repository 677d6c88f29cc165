"""Files in a virtual folder, which is kept in the database, or in a granted real one."""

from botyard.toolsets.files.tools import toolset

__all__ = ["toolset"]
