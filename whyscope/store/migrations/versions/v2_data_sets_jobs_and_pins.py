"""Schema 2: data sets, jobs and pinned findings. The tables of schema 1 are unchanged."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    _create(
        "data_sets",
        {"name": sa.String(255), "source": sa.Text()},
        optional={"label": sa.Text()},
    )
    _create(
        "jobs",
        {
            "key": sa.String(64),
            "kind": sa.String(32),
            "title": sa.Text(),
            "task": sa.Text(),
            "state": sa.String(16),
            "message": sa.Text(),
            "fraction": sa.Double(),
            "seconds_spent": sa.Double(),
            "crashes": sa.Integer(),
        },
        optional={"seconds_left": sa.Double()},
    )
    op.create_index("jobs_by_key", "jobs", ["owner", "key"])
    op.create_index("jobs_by_state", "jobs", ["state"])
    _create(
        "pins", {"key": sa.String(64), "place": sa.Integer(), "finding": sa.Text(), "note": sa.Text()}, {}
    )
    op.create_index("pins_by_key", "pins", ["owner", "key"], unique=True)


def _create(
    table: str, required: dict[str, sa.types.TypeEngine], optional: dict[str, sa.types.TypeEngine]
) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("owner", sa.String(255), nullable=False),
        sa.Column("created", sa.DateTime(timezone=True), nullable=False),
        *(sa.Column(name, kind, nullable=name in optional) for name, kind in (required | optional).items()),
    )
