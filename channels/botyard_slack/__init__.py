"""The Slack channel."""

from botyard.channel import ChannelPlugin
from botyard_slack.manifest import guide
from botyard_slack.settings import SlackSettings

plugin = ChannelPlugin(
    SlackSettings, adapter="botyard_slack.adapter:SlackChannel", extra="slack", guide=guide
)
