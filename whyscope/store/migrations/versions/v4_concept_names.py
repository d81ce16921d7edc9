"""Schema 4: the names of concepts. The earlier tables are unchanged."""

import sqlalchemy as sa
from alembic import op

from whyscope.store.migrations.tables import create_table

revision = "4"
down_revision = "3"


def upgrade() -> None:
    create_table("concept_names", {"bank": sa.String(64), "place": sa.Integer(), "name": sa.Text()}, {})
    op.create_index("concept_names_by_bank", "concept_names", ["owner", "bank", "place"], unique=True)
