"""The one error that users meet."""


class WhyscopeError(Exception):
    """Bad input or a failed step. The message names the cause and the remedy."""


class DoesNotFit(WhyscopeError):
    """A method cannot explain this model. The caller adds which methods can."""
