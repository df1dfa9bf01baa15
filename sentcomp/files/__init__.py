"""Reading files as people save them, and writing files whole or not at all."""

from sentcomp.files.lines import MAX_LINE_CHARS, display_name, read_lines
from sentcomp.files.output import open_output
from sentcomp.files.tables import Row, Table, open_table

__all__ = [
    "MAX_LINE_CHARS",
    "Row",
    "Table",
    "display_name",
    "open_output",
    "open_table",
    "read_lines",
]
