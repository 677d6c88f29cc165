"""Toolsets and their grants, attachments, summaries and what bots remember."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Whole = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("calls", sa.Column("images", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("conversations", sa.Column("summary", sa.Text, nullable=False, server_default=""))
    op.add_column("conversations", sa.Column("pinned", Whole))
    op.add_column("conversations", sa.Column("token_scale", sa.Double))
    op.add_column("conversations", sa.Column("picks", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("conversations", sa.Column("room_agent", sa.Text, nullable=False, server_default=""))
    op.add_column(
        "conversations", sa.Column("silenced", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("inputs", sa.Column("enclosed", sa.JSON, nullable=False, server_default="{}"))
    op.add_column("inputs", sa.Column("joined", sa.Text, nullable=False, server_default=""))
    op.add_column("posts", sa.Column("mention", sa.Text, nullable=False, server_default=""))
    op.add_column("posts", sa.Column("has_parcel", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("posts", sa.Column("preview", sa.Text, nullable=False, server_default=""))
    op.create_table(
        "albums",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("parts", sa.JSON, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("files", sa.JSON, nullable=False),
        sa.Column("is_heard", sa.Boolean, nullable=False),
        sa.Column("input_id", Whole),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_albums"),
        sa.UniqueConstraint("bot", "channel", "principal", "key", name="uq_albums_bot_channel_principal_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_albums_created_at", "albums", ["created_at"])
    op.create_table(
        "articles",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("collection", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("stamp", sa.Text, nullable=False),
        sa.Column("problem", sa.Text, nullable=False),
        sa.Column("outside_content", sa.Boolean, nullable=False),
        sa.Column("written_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_articles"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_articles_bot_audience_collection_name", "articles", ["bot", "audience", "collection", "name"]
    )
    op.create_table(
        "credentials",
        sa.Column("id", Whole, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_credentials"),
        sa.UniqueConstraint("name", name="uq_credentials_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "edits",
        sa.Column("id", Whole, nullable=False),
        sa.Column("root_id", sa.Text, nullable=False),
        sa.Column("budget_id", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("whole", sa.Boolean, nullable=False),
        sa.Column("before", sa.Text, nullable=False),
        sa.Column("after", sa.Text),
        sa.Column("running_at", sa.Double, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_edits"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_edits_after", "edits", ["after"])
    op.create_index("ix_edits_root_id", "edits", ["root_id"])
    op.create_table(
        "escalations",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_escalations"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_escalations_created_at", "escalations", ["created_at"])
    op.create_table(
        "media",
        sa.Column("id", Whole, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_media"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_media_conversation_id", "media", ["conversation_id"])
    op.create_table(
        "memories",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_memories"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_memories_bot_audience", "memories", ["bot", "audience"])
    op.create_index("ix_memories_bot_principal", "memories", ["bot", "principal"])
    op.create_table(
        "omissions",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_omissions"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_omissions_bot", "omissions", ["bot"])
    op.create_table(
        "parcels",
        sa.Column("id", Whole, nullable=False),
        sa.Column("post_id", Whole, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_parcels"),
        sa.UniqueConstraint("post_id", name="uq_parcels_post_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "passages",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("article_id", Whole, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("start", Whole, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Column("language", sa.Text, nullable=False),
        sa.Column("vector", sa.LargeBinary),
        sa.Column("model", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_passages"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_passages_article_id", "passages", ["article_id"])
    op.create_index("ix_passages_bot_audience", "passages", ["bot", "audience"])
    op.create_table(
        "previews",
        sa.Column("id", Whole, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("room", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("handle", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_previews"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "resource_versions",
        sa.Column("id", Whole, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("number", Whole, nullable=False),
        sa.Column("fields", sa.JSON, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_resource_versions"),
        sa.UniqueConstraint("kind", "name", "number", name="uq_resource_versions_kind_name_number"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "resources",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("at", sa.JSON, nullable=False),
        sa.Column("value", sa.JSON, nullable=False),
        sa.Column("edits", Whole, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_resources"),
        sa.UniqueConstraint("bot", "kind", "name", name="uq_resources_bot_kind_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "rulings",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("call_id", Whole, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("tool", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("policy", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("failed", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_rulings"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_rulings_call_id", "rulings", ["call_id"])
    op.create_table(
        "selections",
        sa.Column("id", Whole, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("began_after", Whole, nullable=False),
        sa.Column("chosen", sa.JSON, nullable=False),
        sa.Column("loaded", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_selections"),
        sa.UniqueConstraint("conversation_id", "agent", name="uq_selections_conversation_id_agent"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "skills",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("audience", sa.Text, nullable=False),
        sa.Column("principal", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_skills"),
        sa.UniqueConstraint("bot", "audience", "name", name="uq_skills_bot_audience_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tool_values",
        sa.Column("id", Whole, nullable=False),
        sa.Column("bot", sa.Text, nullable=False),
        sa.Column("toolset", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("json", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_tool_values"),
        sa.UniqueConstraint("bot", "toolset", "key", name="uq_tool_values_bot_toolset_key"),
        sqlite_autoincrement=True,
    )
