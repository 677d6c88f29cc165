"""What unfinished work needs, however old it is."""

import sqlalchemy as sa

from botyard.store import records
from botyard.store.columns import tables

conversations, inputs, entries, waits, posts = (
    tables[each].c
    for each in (records.Conversation, records.Input, records.Entry, records.Wait, records.Post)
)
firings, triggers, subscriptions, spending = (
    tables[each].c for each in (records.Firing, records.Trigger, records.Subscription, records.Spend)
)

REQUEST = sa.func.coalesce(sa.func.nullif(inputs.joined, ""), inputs.budget_id)
_UNFINISHED = inputs.state.in_(("queued", "active", "paused", "set_aside"))
UNDELIVERED = posts.state.in_(("pending", "failed")) & (posts.channel != "unattended")
"""The posts of an unattended session have nobody to go to, and so are never sent."""
UNDER_WAY = firings.outcome.in_(("queued", "running"))
LIVE_TRIGGERS = sa.select(triggers.id).where(triggers.state.in_(("active", "paused")))
SESSIONS = sa.select(conversations.id).filter_by(kind="session")
_OPEN_SESSION = (conversations.kind == "session") & (conversations.status == "open")

NEEDED_REQUESTS = (
    sa.select(REQUEST).where(_UNFINISHED),
    sa.select(waits.budget_id).where(waits.state == "open"),
    sa.select(posts.budget_id).where(UNDELIVERED),
    sa.select(waits.budget_id).where(waits.id == posts.wait_id, UNDELIVERED),
    sa.select(firings.budget_id).where(UNDER_WAY),
    sa.select(conversations.cause).where(_OPEN_SESSION),
)
NEEDED_ROOTS = (
    sa.select(conversations.id).where(_OPEN_SESSION),
    SESSIONS.where(
        conversations.id.in_(sa.select(conversations.reports_to).where(_OPEN_SESSION).correlate(None))
    ),
    # A running turn may be writing a summary of the very turns that would go.
    sa.select(inputs.root_id).where(inputs.state == "active"),
    sa.select(sa.func.replace(inputs.key, "session ", "")).where(_UNFINISHED),  # Its report is unread.
    sa.select(subscriptions.conversation_id).where(
        subscriptions.action == "wake",
        subscriptions.trigger_id.in_(LIVE_TRIGGERS),
        subscriptions.conversation_id.in_(SESSIONS),
    ),
)
