"""A conversation for people to read: as plain data, and as text."""

from botyard.runtime.logbook.calls import node_of, task_of
from botyard.runtime.logbook.lines import Line, as_text
from botyard.runtime.logbook.reading import lines_in, lines_of

__all__ = ["Line", "as_text", "lines_in", "lines_of", "node_of", "task_of"]
