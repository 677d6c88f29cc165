"""Conversations that do one task in a workspace."""

from botyard.runtime.sessions.starting import start_session

__all__ = ["start_session"]
