"""Schema 2: data sets, jobs and pinned findings. The tables of schema 1 are unchanged."""

import sqlalchemy as sa
from alembic import op

from whyscope.store.migrations.tables import create_table

revision = "2"
down_revision = "1"


def upgrade() -> None:
    create_table(
        "data_sets",
        {"name": sa.String(255), "source": sa.Text()},
        optional={"label": sa.Text()},
    )
    create_table(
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
    create_table(
        "pins", {"key": sa.String(64), "place": sa.Integer(), "finding": sa.Text(), "note": sa.Text()}, {}
    )
    op.create_index("pins_by_key", "pins", ["owner", "key"], unique=True)
