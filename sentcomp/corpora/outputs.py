"""Reading the outputs of systems that were run on a corpus."""

import json
from collections.abc import Sequence

from sentcomp.errors import InputError
from sentcomp.files import display_name, open_table
from sentcomp.files.delimited import MAX_RECORD_CHARS
from sentcomp.files.lines import read_limited_lines


def read_systems(paths: Sequence[str], count: int, column: str | None) -> dict[str, list[str]]:
    """Reads `count` outputs from each file, and returns them under the file's name.

    A file has a text on each line, or the records of `compress --format jsonl`, or, with
    `column`, a table.
    """
    systems: dict[str, list[str]] = {}
    for path in paths:
        name = display_name(path)
        outputs = _read_column(path, column) if column else _read_texts(path)
        while len(outputs) > count and not outputs[-1].strip():
            outputs.pop()
        if len(outputs) != count:
            raise InputError(
                f"{name} has {len(outputs):,} outputs, but the corpus has {count:,} sentences"
            )
        systems[f"{name} ({len(systems) + 1})" if name in systems else name] = outputs
    return systems


def _read_column(path: str, column: str) -> list[str]:
    with open_table(path, column) as table:
        return [row.text for row in table]


def _read_texts(path: str) -> list[str]:
    lines = list(read_limited_lines(path, MAX_RECORD_CHARS))
    records = [(number, _as_record(line)) for number, line in enumerate(lines, 1) if line.strip()]
    if not records or records[0][1] is None:
        return lines
    outputs = []
    for number, record in records:
        output = (record or {}).get("compression")
        if not isinstance(output, str):
            raise InputError(
                f"{display_name(path)}, line {number}: not a record with a 'compression'; "
                "name the outputs' key with --column"
            )
        outputs.append(output)
    return outputs


def _as_record(line: str) -> dict[str, object] | None:
    try:
        return json.loads(line) if line.lstrip().startswith("{") else None
    except (ValueError, RecursionError):
        return None
