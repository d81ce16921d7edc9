"""What every migration's new table has: an id, an owner and a time."""

import sqlalchemy as sa
from alembic import op


def create_table(
    table: str, required: dict[str, sa.types.TypeEngine], optional: dict[str, sa.types.TypeEngine]
) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("owner", sa.String(255), nullable=False),
        sa.Column("created", sa.DateTime(timezone=True), nullable=False),
        *(sa.Column(name, kind, nullable=name in optional) for name, kind in (required | optional).items()),
    )
