"""Turning a chat into a file for `botyard test`."""

from botyard.service.scenarios.drafts import Draft, draft_of

__all__ = ["Draft", "draft_of"]
