"""The one error for bad input."""


class InputError(ValueError):
    """Input that cannot be used. Its message is one line that names the cause and the remedy."""
