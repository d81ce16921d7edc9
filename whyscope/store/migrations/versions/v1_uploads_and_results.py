"""Schema 1: uploads and results, each with an owner and an unguessable id."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    own_columns = {"uploads": ("name", 255), "results": ("key", 64)}
    for table, (column, length) in own_columns.items():
        op.create_table(
            table,
            sa.Column("id", sa.String(32), primary_key=True),
            sa.Column("owner", sa.String(255), nullable=False),
            sa.Column("created", sa.DateTime(timezone=True), nullable=False),
            sa.Column(column, sa.String(length), nullable=False),
        )
    op.create_index("results_by_key", "results", ["key", "owner"])
