"""Reading sentences and their references from tables or parallel files."""

import ast
import contextlib
import dataclasses
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from sentcomp.corpora.manifest import read_manifest
from sentcomp.errors import InputError
from sentcomp.files import Row, Table, display_name, read_lines
from sentcomp.files.header import column_key, missing_column
from sentcomp.files.lines import StrPath
from sentcomp.files.tables import find_column, open_any_column

logger = logging.getLogger(__name__)

_TEXT_COLUMNS = ("text", "source", "sentence", "original", "src", "input", "source_text", "long")
_REFERENCE_COLUMNS = (
    *("references", "target", "compression", "reference", "targets", "compressions"),
    *("compressed", "summaries", "summary", "tgt", "ref", "output", "target_text", "short"),
)


@dataclasses.dataclass(frozen=True)
class Example:
    """A source text, people's compressions of it, and the document it came from, if known."""

    id: str
    text: str
    references: tuple[str, ...]
    doc: str | None = None


def read_pairs(
    path: StrPath,
    references_path: StrPath | None = None,
    *,
    text_column: str | None = None,
    reference_column: str | None = None,
    skip_empty: bool = True,
) -> list[Example]:
    """Reads a corpus: JSON Lines, CSV or TSV, or two parallel files with a text on each line.

    Args:
        path: The table, or the file of sources.
        references_path: The file of references that goes with a file of sources.
        text_column: Needed when the sources' column has an unusual name. Without a header,
            columns go by their position: "1", "2", ...
        reference_column: The same for the references. Commas separate several columns.
        skip_empty: Whether to leave out, and count, pairs with an empty side. If false, every
            row is returned, and one with no reference has `references == ()`.

    Raises:
        InputError: for a bad row, with its file and line, or a file without pairs.
    """
    name = display_name(path)
    if path != "-":
        if Path(path).is_dir():
            raise InputError(f"{name} is a folder; name a file in it, such as train.jsonl")
        read_manifest(Path(path).parent)
    if references_path is None:
        rows = _read_table(path, text_column, reference_column)
    elif text_column or reference_column:
        raise InputError("parallel files have no columns; give a references file or column names")
    else:
        rows = _read_parallel(path, references_path)

    examples, skipped_lines = [], []
    for line, example in rows:
        if not all(example.references):
            kept = tuple(filter(None, example.references))
            skipped_lines += [line] * (len(example.references) - len(kept) if kept else 0)
            example = dataclasses.replace(example, references=kept)
        if skip_empty and not (example.text and example.references):
            skipped_lines += [line] * max(len(example.references), 1)
        else:
            examples.append(example)
    if not examples:
        raise InputError(f"{name} has no pair of a text and a reference")
    if skip_empty and skipped_lines:
        count = f"{len(skipped_lines):,} pair{'s' * (len(skipped_lines) > 1)}"
        logger.warning(
            "%s: skipped %s with an empty side, the first on line %d", name, count, skipped_lines[0]
        )
    return examples


def _read_parallel(path: StrPath, references_path: StrPath) -> Iterator[tuple[int, Example]]:
    if path == references_path == "-":
        raise InputError("only one of two parallel files can be standard input")
    texts, references = ([*map(str.strip, read_lines(side))] for side in (path, references_path))
    shared = min(len(texts), len(references))
    if any(texts[shared:] + references[shared:]):  # blank lines at the end do not count
        raise InputError(
            f"{display_name(path)} has {len(texts):,} lines, "
            f"but {display_name(references_path)} has {len(references):,}"
        )
    for number, (text, reference) in enumerate(zip(texts, references, strict=False), 1):
        yield number, Example(str(number), text, (reference,))


def _read_table(
    path: StrPath, text_column: str | None, reference_column: str | None
) -> Iterator[tuple[int, Example]]:
    wanted = [text_column] if text_column else _TEXT_COLUMNS
    with open_any_column(path, wanted, numbered_column=text_column or "1") as table:
        if not table.columns:
            return
        reference_columns = _reference_columns(table, reference_column)
        id_column = find_column(table.columns, ["id"]) or "id"
        doc_column = find_column(table.columns, ["doc"]) or "doc"
        for position, row in enumerate(table, 1):
            identifier, doc = row.fields.get(id_column), row.fields.get(doc_column)
            example = Example(
                id=str(position if identifier in (None, "") else identifier).strip(),
                text=row.text.strip(),
                references=_references(table, row, reference_columns),
                doc=None if doc in (None, "") else str(doc).strip(),
            )
            yield row.line, example


def _reference_columns(table: Table, requested: str | None) -> list[str]:
    others = [column for column in table.columns if column != table.column]
    if requested:
        names = [requested] if find_column(others, [requested]) else requested.split(",")
        columns = [find_column(others, [name]) for name in names]
        if None in columns:
            raise missing_column(table.name, [names[columns.index(None)]], others)
        return [column for column in columns if column is not None]
    for name in _REFERENCE_COLUMNS:
        numbered = re.compile(rf"{name}_?\d*")  # reference, reference2, "Reference 3"
        if matches := [column for column in others if numbered.fullmatch(column_key(column))]:
            return matches
    if not all(column.isdigit() for column in table.columns):
        raise missing_column(table.name, _REFERENCE_COLUMNS, table.columns)
    if not others:
        raise InputError(f"{table.name} has one column; the references need a column or a file")
    if len(others) > 1:
        raise InputError(
            f"{table.name} has {len(table.columns)} columns and no header that names them; add "
            "one (text, reference), or give the text and reference columns by number"
        )
    logger.info("%s: no header, so column %s is taken as the text", table.name, table.column)
    return others


def _references(table: Table, row: Row, columns: list[str]) -> tuple[str, ...]:
    if not any(column in row.fields for column in columns):
        raise InputError(f"{table.name}, line {row.line}: the row has no {columns[0]!r}")
    references = []
    for column in columns:
        cell = row.fields.get(column)
        if isinstance(cell, str) and cell.startswith(('["', "['", "[]")):
            cell = _as_list(cell)
        for reference in cell if isinstance(cell, list) else [cell]:
            if reference is not None and not isinstance(reference, str):
                raise InputError(
                    f"{table.name}, line {row.line}: {column!r} is not a text or a list of texts"
                )
            references.append((reference or "").strip())
    # With a column for each reference, an empty cell only means that the row has fewer.
    return tuple(filter(None, references) if len(columns) > 1 else references)


def _as_list(cell: str) -> object:
    """Reads a list that was saved into one cell, as JSON or as pandas writes it."""
    for parse in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return parse(cell)
    return cell
