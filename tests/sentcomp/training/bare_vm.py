"""Runs `sentcomp` commands, separated by `--then`, as on a VM that has neither spaCy nor TFDS."""

import itertools
import sys

sys.modules.update(spacy=None, tensorflow_datasets=None)  # importing either now fails

from sentcomp.cli import main  # noqa: E402
from sentcomp.runs import lock  # noqa: E402

lock.HEARTBEAT_SECONDS = 0.05
for is_separator, command in itertools.groupby(sys.argv[1:], "--then".__eq__):
    if not is_separator and (status := main(list(command))):
        sys.exit(status)
