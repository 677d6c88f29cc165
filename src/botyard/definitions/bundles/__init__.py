"""The harnesses that are installed in a yard: their files, and how those become part of it."""
