"""What is wrong with a Slack app's tokens and scopes."""

import re
from contextlib import suppress

from botyard.channel import ChannelError, Diagnosis, Misconfigured
from botyard_slack.api import APP_TOKEN_FIX, BOT_TOKEN_FIX, Api, BadToken, Identity, channel_errors
from botyard_slack.manifest import SCOPES


async def diagnose(api: Api, app_token: str) -> list[Diagnosis]:
    me = None
    try:
        me = await api.identify()
    except BadToken as error:
        found = [Diagnosis(f"Slack refused the bot_token ({error.why})", BOT_TOKEN_FIX, fatal=True)]
    except ChannelError as error:
        return [Diagnosis(str(error), "Check the network and api_url, then try again.", fatal=True)]
    else:
        found = [Diagnosis(f"the bot_token belongs to {me.label}"), *_scopes(me)]
    if not app_token:
        return [*found, Diagnosis("events arrive over HTTP, and only one from Slack can test signing_secret")]
    return [*found, await _socket_mode(api, app_token, me)]


def _scopes(me: Identity) -> list[Diagnosis]:
    missing = [
        Diagnosis(
            f"the app lacks the scope {scope}, so {cost}",
            f"Add {scope} to the bot token's scopes under OAuth & Permissions, then reinstall the app.",
            fatal=scope == "chat:write",
        )
        for scope, cost in SCOPES.items()
        if scope not in me.scopes
    ]
    return missing or [Diagnosis("the app has every scope that the bot uses")]


async def _socket_mode(api: Api, app_token: str, me: Identity | None) -> Diagnosis:
    try:
        with channel_errors():
            # This only asks for an address. A socket opened to it would take events from the running bot.
            await api.client.apps_connections_open(app_token=app_token)
    except Misconfigured as error:
        why = error.why if isinstance(error, BadToken) else "it lacks connections:write"
        return Diagnosis(f"Slack refused the app_token ({why})", APP_TOKEN_FIX, fatal=True)
    except ChannelError as error:
        return Diagnosis(f"the app_token could not be tested. {error}", "Try again in a minute.")
    if me and (named := re.match(r"xapp-\d+-(\w+)-", app_token)):
        with suppress(ChannelError), channel_errors():  # It takes users:read.
            if (app := (await api.client.bots_info(bot=me.bot))["bot"]["app_id"]) != named[1]:
                about = f"the bot_token is of the app {app}, but the app_token is of {named[1]}"
                return Diagnosis(about, "Take both tokens from the same app.", fatal=True)
    return Diagnosis("the app_token works for Socket Mode")
