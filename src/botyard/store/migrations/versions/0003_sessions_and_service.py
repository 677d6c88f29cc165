"""Workspaces, triggers, graphs, harnesses and the tool service."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Whole = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("budgets", sa.Column("graph_nodes", Whole, nullable=False, server_default="500"))
    op.add_column("budgets", sa.Column("retried_after", Whole, nullable=False, server_default="0"))
    op.add_column("calls", sa.Column("tool", sa.Text, nullable=False, server_default=""))
    op.add_column("calls", sa.Column("verdict", sa.Text))
    op.add_column("calls", sa.Column("started_at", sa.DateTime))
    op.add_column("calls", sa.Column("ended_at", sa.DateTime))
    op.add_column("conversations", sa.Column("reports_to", sa.Text))
    op.add_column("conversations", sa.Column("cause", sa.Text))
    op.add_column("conversations", sa.Column("fence", sa.JSON, nullable=False, server_default="[]"))
    op.add_column(
        "conversations", sa.Column("modelless", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("conversations", sa.Column("workspace_id", sa.Text))
    op.add_column("conversations", sa.Column("offered", sa.Text, nullable=False, server_default=""))
    op.add_column("conversations", sa.Column("active_at", sa.DateTime))
    op.add_column("firings", sa.Column("subscription", sa.Text, nullable=False, server_default=""))
    op.add_column("firings", sa.Column("thread_key", sa.Text, nullable=False, server_default=""))
    op.add_column("firings", sa.Column("job", sa.JSON, nullable=False, server_default="{}"))
    op.add_column("firings", sa.Column("has_run", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("inputs", sa.Column("error", sa.Text, nullable=False, server_default=""))
    op.add_column("posts", sa.Column("principal", sa.Text, nullable=False, server_default=""))
    op.add_column("posts", sa.Column("opens_thread", sa.Text, nullable=False, server_default=""))
    op.add_column("spending", sa.Column("purpose", sa.Text, nullable=False, server_default="reply"))
    op.add_column("spending", sa.Column("after_entry", Whole))
    op.add_column("spending", sa.Column("took_ms", Whole))
    op.add_column("spending", sa.Column("offered", sa.Text))
    op.add_column("triggers", sa.Column("is_schedule", sa.Boolean, nullable=False, server_default=sa.true()))
    op.add_column("waits", sa.Column("decision", sa.Text, nullable=False, server_default=""))
    op.add_column("waits", sa.Column("ended_by", sa.Text, nullable=False, server_default=""))
    op.add_column("waits", sa.Column("ended_at", sa.DateTime))
    op.create_table(
        "coding_sessions",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("machine", sa.Text, nullable=False),
        sa.Column("directory", sa.Text, nullable=False),
        sa.Column("handle", sa.Text, nullable=False),
        sa.Column("used_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_coding_sessions"),
    )
    op.create_table(
        "errands",
        sa.Column("id", Whole, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("wait_id", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("contact", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("onward", Whole, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("node", sa.Text, nullable=False),
        sa.Column("context", sa.Text, nullable=False),
        sa.Column("task", sa.Text, nullable=False),
        sa.Column("heard", sa.JSON, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_errands"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "exchanges",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_exchanges"),
        sa.UniqueConstraint("bot", "principal", "key", name="uq_exchanges_bot_principal_key"),
    )
    op.create_table(
        "graph_runs",
        sa.Column("id", Whole, nullable=False),
        sa.Column("wait_id", sa.Text, nullable=False),
        sa.Column("input_id", Whole, nullable=False),
        sa.Column("nested_in", Whole),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("definitions", sa.JSON, nullable=False),
        sa.Column("inputs", sa.JSON, nullable=False),
        sa.Column("outside", sa.JSON, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("result", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_graph_runs"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "leases",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("node", sa.Text, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("epoch", Whole, nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.Column("report", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_leases"),
    )
    op.create_table(
        "node_runs",
        sa.Column("id", Whole, nullable=False),
        sa.Column("wait_id", sa.Text, nullable=False),
        sa.Column("run_id", Whole, nullable=False),
        sa.Column("node", sa.Text, nullable=False),
        sa.Column("strand", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("result", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_node_runs"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "occurrences",
        sa.Column("id", Whole, nullable=False),
        sa.Column("trigger_id", sa.Text, nullable=False),
        sa.Column("values", sa.JSON, nullable=False),
        sa.Column("outside_content", sa.Boolean, nullable=False),
        sa.Column("last_input", Whole, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_occurrences"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "task_messages",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("context", sa.Text, nullable=False),
        sa.Column("task", sa.Text, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("budget_id", sa.Text, nullable=False),
        sa.Column("after_post", Whole, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_task_messages"),
        sa.UniqueConstraint("bot", "principal", "message", name="uq_task_messages_bot_principal_message"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tasks",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("notes", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_tasks"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("use", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("expose", sa.JSON, nullable=False),
        sa.Column("expires_at", sa.DateTime),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
    )
    op.create_table(
        "watches",
        sa.Column("id", Whole, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("globs", sa.JSON, nullable=False),
        sa.Column("known", sa.JSON, nullable=False),
        sa.Column("wait_id", sa.Text),
        sa.Column("sighted", sa.JSON, nullable=False),
        sa.Column("settling_since", sa.DateTime),
        sa.Column("overdue", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_watches"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "workspaces",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("template", sa.Text, nullable=False),
        sa.Column("provider", sa.Text, nullable=False),
        sa.Column("location", sa.Text, nullable=False),
        sa.Column("lasting", sa.Boolean, nullable=False),
        sa.Column("filled", sa.Boolean, nullable=False),
        sa.Column("repository", sa.Boolean, nullable=False),
        sa.Column("full", sa.Boolean, nullable=False),
        sa.Column("deleted", sa.Boolean, nullable=False),
        sa.Column("used_at", sa.DateTime, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_workspaces"),
    )
    op.create_index("ix_conversations_active_at_created_at", "conversations", ["active_at", "created_at"])
    op.create_index("ix_conversations_cause", "conversations", ["cause"])
    op.create_index("ix_conversations_kind_status", "conversations", ["kind", "status"])
    op.create_index("ix_errands_thread", "errands", ["thread"])
    op.create_index("ix_errands_wait_id", "errands", ["wait_id"])
    op.create_index("ix_exchanges_created_at", "exchanges", ["created_at"])
    op.create_index("ix_graph_runs_wait_id", "graph_runs", ["wait_id"])
    op.create_index("ix_node_runs_run_id_strand", "node_runs", ["run_id", "strand"])
    op.create_index("ix_node_runs_wait_id", "node_runs", ["wait_id"])
    op.create_index("ix_occurrences_trigger_id", "occurrences", ["trigger_id"])
    op.create_index("ix_task_messages_task", "task_messages", ["task"])
    op.create_index("ix_tasks_bot_principal", "tasks", ["bot", "principal"])
    op.create_index("ix_watches_conversation_id", "watches", ["conversation_id"])
    op.create_index("ix_watches_wait_id", "watches", ["wait_id"])
    op.create_index("ix_workspaces_bot_audience", "workspaces", ["bot", "audience"])
