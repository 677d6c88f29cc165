"""Running a program so that it sees only its folder and reaches only its hosts."""

from botyard.toolsets.sandbox.launch import Confinement, Launch, confined, confined_at

__all__ = ["Confinement", "Launch", "confined", "confined_at"]
