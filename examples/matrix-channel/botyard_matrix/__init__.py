from pydantic import HttpUrl

from botyard.channel import ChannelPlugin, ChannelSettings, Secret


class Settings(ChannelSettings):
    homeserver: HttpUrl
    token: Secret


plugin = ChannelPlugin(Settings, "botyard_matrix.adapter:Matrix", extra="")
