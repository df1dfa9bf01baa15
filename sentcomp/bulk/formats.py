"""Writes results as text, JSON Lines or one HTML page."""

import bisect
import html
import json
import os
from collections.abc import Callable, Iterator
from typing import TextIO

from sentcomp.bulk.streams import Item
from sentcomp.errors import InputError
from sentcomp.results import Compression, Word

_STRUCK, _ADDED = "\033[9;31m{}\033[0m", "\033[4;32m{}\033[0m"
_PAGE_START = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>sentcomp</title>
<style>
:root { color-scheme: light dark;
  --faint: #767d87; --cut: #d1454b; --new: #23924a; --held: #3b7dd8 }
body { font: 17px/1.6 system-ui, sans-serif;
  max-width: 54rem; margin: 1.5rem auto; padding: 0 1rem }
section { border-top: 1px solid #8884; padding: .7rem 0 }
p, td { margin: .25rem 0; white-space: pre-wrap; overflow-wrap: anywhere }
del { color: var(--cut) } ins { color: var(--new) }
.held { text-decoration: underline dotted var(--held) 2px;
  text-underline-offset: .25em; cursor: help }
.output { font-weight: 600 } .warning { color: var(--cut) }
small, header, details, table { color: var(--faint); font-size: 14px }
td:first-child { padding-right: 1em; white-space: nowrap; vertical-align: top }
header { margin-bottom: .7rem }
</style>
<header><del>deleted</del> &middot; <ins>generated</ins> &middot;
<span class="held">held in place by a rule</span> (point at it to see which)</header>
"""


def _marked_up(
    result: Compression, mark: Callable[[Word], str], plain: Callable[[str], str]
) -> str:
    """The source with each word marked. A rewrite that moves words shows them in its own order."""
    parts: list[str] = []
    starts, position = sorted(word.start for word in result.words if word.start is not None), 0
    for word in result.words:
        if word.start is None:
            parts.append(" " * bool(parts) + mark(word) + " " * (not parts))
            continue
        between = result.text[position : word.start]
        is_jump = bisect.bisect_left(starts, position) != bisect.bisect_left(starts, word.start)
        parts += [" " if is_jump else plain(between), mark(word)]
        position = word.start + len(word.text)
    ends = (word.start + len(word.text) for word in result.words if word.start is not None)
    return "".join(parts) + plain(result.text[max(ends, default=0) :])


class TextWriter:
    def __init__(self, output: TextIO, show_edits: bool) -> None:
        self._output, self._show_edits = output, show_edits
        self._header: str | None = None
        in_colour = output.isatty() and not os.environ.get("NO_COLOR")
        deleted, generated = (_STRUCK, _ADDED) if in_colour else ("[-{}-]", "{{+{}+}}")
        self._styles = {"deleted": deleted, "generated": generated, "copied": "{}"}

    def write(self, item: Item, result: Compression) -> None:
        text = "\t".join(other.compression for other in result.alternatives) or result.compression
        if self._show_edits:
            text = _marked_up(result, lambda w: self._styles[w.operation].format(w.text), str)
            text = text.replace("-] [-", " ").replace("-][-", "")
        if item.table is None or item.row is None:
            self._output.write(text + "\n")
            return
        if self._header is None:
            self._header = item.table.header_text()
            self._output.write(self._header)
        elif item.table.header_text() != self._header:
            raise InputError(f"{item.place}: its columns differ from those of the first file")
        self._output.write(item.table.row_text(item.row, text))

    def finish(self) -> None:
        self._output.flush()


class JsonWriter:
    def __init__(self, output: TextIO) -> None:
        self._output = output

    def write(self, item: Item, result: Compression) -> None:
        record = {
            "text": result.text,
            "compression": result.compression,
            "ratio": result.ratio,
            "score": round(result.score, 6),
            "warnings": result.warnings,
            "relaxed": result.relaxed,
            "words": [vars(word) for word in result.words],
        }
        if result.alternatives:
            record["alternatives"] = [
                {"compression": other.compression, "score": round(other.score, 6)}
                for other in result.alternatives
            ]
        for name, value in item.row.fields.items() if item.row else ():
            if name not in record or (name, value) != ("text", result.text):
                record[f"input_{name}" if name in record else name] = value
        line = json.dumps(record, ensure_ascii=False)
        for separator in "\x85\u2028\u2029":  # some readers take these for line ends
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        self._output.write(line + "\n")

    def finish(self) -> None:
        self._output.flush()


class HtmlWriter:
    def __init__(self, output: TextIO) -> None:
        self._output, self._unwritten = output, _PAGE_START

    def write(self, item: Item, result: Compression) -> None:
        if result.text.strip():
            self._output.write(
                f"{self._unwritten}<section>\n{''.join(_section(result))}</section>\n"
            )
            self._unwritten = ""

    def finish(self) -> None:
        self._output.write(f"{self._unwritten}</html>\n")


def _section(result: Compression) -> Iterator[str]:
    edits = _marked_up(result, _html_word, html.escape).replace("</del> <del>", " ")
    yield f"<p>{edits}</p>\n"
    yield f'<p><span class="output">{html.escape(result.compression)}</span>'
    yield f" <small>{result.ratio:.0%} of the words</small></p>\n"
    relaxed = [f"relaxed: {', '.join(result.relaxed)}"] if result.relaxed else []
    for warning in (*result.warnings, *relaxed):
        yield f'<p class="warning">{html.escape(warning)}</p>\n'
    if len(result.alternatives) > 1:
        yield _table([(f"{other.score:.2f}", other.compression) for other in result.alternatives])
    if held := [(word.text, ", ".join(word.held_by)) for word in result.words if word.held_by]:
        yield f"<details><summary>Rules that held each word</summary>{_table(held)}</details>\n"


def _table(rows: list[tuple[str, str]]) -> str:
    cells = (f"<tr><td>{html.escape(a)}</td><td>{html.escape(b)}</td></tr>" for a, b in rows)
    return f"<table>{''.join(cells)}</table>\n"


def _html_word(word: Word) -> str:
    text = html.escape(word.text)
    if word.held_by:
        return f'<span class="held" title="{html.escape(", ".join(word.held_by))}">{text}</span>'
    return {"deleted": f"<del>{text}</del>", "generated": f"<ins>{text}</ins>"}.get(
        word.operation, text
    )


def make_writer(
    name: str, output: TextIO, show_edits: bool
) -> TextWriter | JsonWriter | HtmlWriter:
    if name == "text":
        return TextWriter(output, show_edits)
    return JsonWriter(output) if name == "jsonl" else HtmlWriter(output)
