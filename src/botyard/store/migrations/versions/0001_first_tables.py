"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Whole = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("surface", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("home", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("room", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("direct", sa.Boolean, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("root_id", sa.Text, nullable=False),
        sa.Column("parent_id", sa.Text),
        sa.Column("serving", sa.Text),
        sa.Column("started_by", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("result", sa.Text, nullable=False),
        sa.Column("epoch", Whole, nullable=False),
        sa.Column("history_after", Whole, nullable=False),
        sa.Column("began_after", Whole, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_conversations"),
        sa.UniqueConstraint(
            "home", "channel", "room", "thread", "key", name="uq_conversations_home_channel_room_thread_key"
        ),
    )
    op.create_index("ix_conversations_audience", "conversations", ["audience"])
    op.create_index("ix_conversations_root_id_status", "conversations", ["root_id", "status"])

    op.create_table(
        "inputs",
        sa.Column("id", Whole, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("root_id", sa.Text, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("actor", sa.JSON, nullable=False),
        sa.Column("budget_id", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("command", sa.Text),
        sa.Column("wait_id", sa.Text),
        sa.Column("call_id", Whole),
        sa.Column("key", sa.Text),
        sa.Column("is_error", sa.Boolean, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("failures", Whole, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_inputs"),
        sa.UniqueConstraint("key", name="uq_inputs_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_inputs_conversation_id_state", "inputs", ["conversation_id", "state"])
    op.create_index("ix_inputs_state_root_id", "inputs", ["state", "root_id"])

    op.create_table(
        "entries",
        sa.Column("id", Whole, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("input_id", Whole),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("message", sa.JSON, nullable=False),
        sa.Column("hidden", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_entries"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_entries_conversation_id", "entries", ["conversation_id"])

    op.create_table(
        "calls",
        sa.Column("id", Whole, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("input_id", Whole, nullable=False),
        sa.Column("entry_id", Whole),
        sa.Column("by_hand", sa.Boolean, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("arguments", sa.Text, nullable=False),
        sa.Column("permission", sa.Text),
        sa.Column("cleared", sa.JSON, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("result", sa.Text, nullable=False),
        sa.Column("is_error", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_calls"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_calls_conversation_id_entry_id", "calls", ["conversation_id", "entry_id"])
    op.create_index("ix_calls_conversation_id_state", "calls", ["conversation_id", "state"])

    op.create_table(
        "waits",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("root_id", sa.Text, nullable=False),
        sa.Column("call_id", Whole),
        sa.Column("actor", sa.JSON, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("budget_id", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_waits"),
    )
    op.create_index("ix_waits_state_root_id", "waits", ["state", "root_id"])

    op.create_table(
        "dues",
        sa.Column("id", Whole, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_dues"),
        sa.UniqueConstraint("kind", "subject", name="uq_dues_kind_subject"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_dues_at", "dues", ["at"])

    op.create_table(
        "budgets",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("model_requests", Whole, nullable=False),
        sa.Column("handoffs", Whole, nullable=False),
        sa.Column("bot_messages", Whole, nullable=False),
        sa.Column("told_of", sa.JSON, nullable=False),
        sa.Column("outside_content", sa.Boolean, nullable=False),
        sa.Column("follow_ups", Whole),
        sa.Column("file_schedule", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_budgets"),
    )

    op.create_table(
        "posts",
        sa.Column("id", Whole, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("room", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("buttons", sa.JSON, nullable=False),
        sa.Column("budget_id", sa.Text),
        sa.Column("wait_id", sa.Text),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("sent_ids", sa.JSON, nullable=False),
        sa.Column("in_doubt", sa.Boolean, nullable=False),
        sa.Column("not_before", sa.DateTime),
        sa.Column("error", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_posts"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_posts_budget_id", "posts", ["budget_id"])
    op.create_index("ix_posts_state_channel_room", "posts", ["state", "channel", "room"])
    op.create_index("ix_posts_wait_id", "posts", ["wait_id"])

    op.create_table(
        "triggers",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("in_file", sa.Boolean, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("timezone", sa.Text, nullable=False),
        sa.Column("catch_up", sa.Text, nullable=False),
        sa.Column("max_lateness_s", sa.Double, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("why_paused", sa.Text, nullable=False),
        sa.Column("next_at", sa.DateTime),
        sa.Column("failures", Whole, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_triggers"),
    )
    op.create_index("ix_triggers_bot_state", "triggers", ["bot", "state"])

    op.create_table(
        "subscriptions",
        sa.Column("id", Whole, nullable=False),
        sa.Column("trigger_id", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("actor", sa.JSON, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("home", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("room", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("follow_ups", Whole, nullable=False),
        sa.Column("file_schedule", sa.Text, nullable=False),
        sa.Column("outside_content", sa.Boolean, nullable=False),
        sa.Column("needs_owner", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_subscriptions"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_subscriptions_home", "subscriptions", ["home"])
    op.create_index("ix_subscriptions_trigger_id", "subscriptions", ["trigger_id"])

    op.create_table(
        "firings",
        sa.Column("id", Whole, nullable=False),
        sa.Column("trigger_id", sa.Text, nullable=False),
        sa.Column("due_at", sa.DateTime, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("result", sa.Text, nullable=False),
        sa.Column("late_note", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text),
        sa.Column("budget_id", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_firings"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_firings_budget_id", "firings", ["budget_id"])
    op.create_index("ix_firings_conversation_id", "firings", ["conversation_id"])
    op.create_index("ix_firings_trigger_id_outcome", "firings", ["trigger_id", "outcome"])

    op.create_table(
        "people",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("timezone", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_people"),
    )

    op.create_table(
        "receipts",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("sent_at", sa.DateTime, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_receipts"),
        sa.UniqueConstraint("bot", "channel", "key", name="uq_receipts_bot_channel_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_receipts_bot_principal_sent_at", "receipts", ["bot", "principal", "sent_at"])
    op.create_index("ix_receipts_created_at", "receipts", ["created_at"])

    op.create_table(
        "notices",
        sa.Column("id", Whole, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("about", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_notices"),
        sa.UniqueConstraint("conversation_id", "about", name="uq_notices_conversation_id_about"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_notices_created_at", "notices", ["created_at"])

    op.create_table(
        "blocks",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("blocked_by", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_blocks"),
        sa.UniqueConstraint("bot", "principal", name="uq_blocks_bot_principal"),
    )

    op.create_table(
        "checkpoints",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_checkpoints"),
        sa.UniqueConstraint("bot", "channel", "key", name="uq_checkpoints_bot_channel_key"),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "pairings",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("room", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("approved", sa.Boolean, nullable=False),
        sa.Column("denied", sa.Boolean, nullable=False),
        sa.Column("told_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_pairings"),
        sa.UniqueConstraint("bot", "principal", name="uq_pairings_bot_principal"),
    )

    op.create_table(
        "grants",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("tool", sa.Text, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("granted_by", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_grants"),
        sa.UniqueConstraint("bot", "principal", "tool", "host", name="uq_grants_bot_principal_tool_host"),
    )

    op.create_table(
        "files",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.Column("size", Whole, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_files"),
        sa.UniqueConstraint("bot", "folder", "audience", "path", name="uq_files_bot_folder_audience_path"),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "logins",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_logins"),
        sa.UniqueConstraint("bot", name="uq_logins_bot"),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "pages",
        sa.Column("id", Whole, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_pages"),
        sa.UniqueConstraint("conversation_id", name="uq_pages_conversation_id"),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "spending",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("root_id", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("input_tokens", Whole, nullable=False),
        sa.Column("output_tokens", Whole, nullable=False),
        sa.Column("cached_tokens", Whole, nullable=False),
        sa.Column("usd", sa.Double),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_spending"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_spending_bot_created_at", "spending", ["bot", "created_at"])
    op.create_index("ix_spending_root_id", "spending", ["root_id"])

    op.create_table(
        "events",
        sa.Column("id", Whole, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("node", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_events_created_at", "events", ["created_at"])
