from tests.fixtures.hub import hub
from tests.fixtures.tiny import card, model
from tests.store.conftest import home

__all__ = ["card", "home", "hub", "model"]
