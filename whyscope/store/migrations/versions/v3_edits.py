"""Schema 3: edits and their operations. The earlier tables are unchanged."""

import sqlalchemy as sa
from alembic import op

from whyscope.store.migrations.tables import create_table

revision = "3"
down_revision = "2"


def upgrade() -> None:
    create_table("edits", {"key": sa.String(64), "begun": sa.LargeBinary()}, {})
    op.create_index("edits_by_key", "edits", ["owner", "key"], unique=True)
    create_table(
        "edit_operations",
        {"edit": sa.String(32), "place": sa.Integer(), "mark": sa.String(32), "operation": sa.Text()},
        {},
    )
    op.create_index("edit_operations_in_order", "edit_operations", ["edit", "place"], unique=True)
