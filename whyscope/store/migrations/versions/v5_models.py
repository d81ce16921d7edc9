"""Schema 5: the models that visitors bring. The earlier tables are unchanged."""

import sqlalchemy as sa

from whyscope.store.migrations.tables import create_table

revision = "5"
down_revision = "4"


def upgrade() -> None:
    create_table(
        "models", {"kind": sa.String(16), "source": sa.Text(), "title": sa.String(255)}, {"card": sa.Text()}
    )
