"""A Slack workspace on loopback."""

from botyard.testing.slack.fake import FakeSlack

__all__ = ["FakeSlack"]
