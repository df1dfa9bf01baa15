"""The one exception a caller has to know."""


class InputError(ValueError):
    """A mistake in a file, option or setting. The message is one line that names the cause."""


class SentenceTooLong(InputError):
    def __init__(self, beginning: str, words: int, limit: int) -> None:
        super().__init__(
            f"the sentence {beginning[:40]!r}... has {words} words; the limit is {limit}"
        )
        self.beginning = beginning
