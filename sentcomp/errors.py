"""The one exception a caller has to know."""


class InputError(ValueError):
    """A mistake in a file, option or setting. The message is one line that names the cause."""
