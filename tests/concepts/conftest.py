from tests.fixtures.hub import hub
from tests.fixtures.tiny import card, model

__all__ = ["card", "hub", "model"]
