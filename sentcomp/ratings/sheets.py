"""Blind rating sheets, and the key that says which system wrote each row."""

import csv
import dataclasses
import hashlib
import json
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from sentcomp.corpora import Example
from sentcomp.errors import InputError
from sentcomp.files import open_output, open_table, read_lines
from sentcomp.files.tables import find_column

FORMAT_VERSION = 1
TEXT_COLUMNS = ("item", "source", "compression")

Ratings = dict[tuple[str, str], float]  # one rater's, by item and aspect


@dataclasses.dataclass(frozen=True)
class Item:
    """A row of a sheet. Systems that gave the same output share one."""

    sentence: int
    source: str
    compression: str
    systems: list[str]


@dataclasses.dataclass(frozen=True)
class Key:
    """What the raters must not see."""

    systems: list[str]
    aspects: list[str]
    lowest: int
    highest: int
    items: dict[str, Item]

    def save(self, path: Path) -> None:
        with open_output(path) as stream:
            record = {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}
            print(json.dumps(record, indent=2, ensure_ascii=False), file=stream)

    @classmethod
    def load(cls, path: str) -> "Key":
        text = "\n".join(read_lines(path))
        try:
            record = json.loads(text)
            if (version := record.pop("format_version")) == FORMAT_VERSION:
                items = {code: Item(**item) for code, item in record.pop("items").items()}
                return cls(**record, items=items)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{path} is not a key from `sentcomp rate export`") from None
        raise InputError(
            f"{path}: key format {version!r}, but this sentcomp reads format {FORMAT_VERSION}"
        )


def sample_items(
    examples: Sequence[Example], systems: Mapping[str, Sequence[str]], count: int, seed: int
) -> dict[str, Item]:
    """Every system's output for `count` random sentences, under codes that reveal nothing."""
    rows = [row for row, example in enumerate(examples) if example.text]
    items: dict[str, Item] = {}
    for row in sorted(random.Random(seed).sample(rows, min(count, len(rows)))):
        for system, outputs in systems.items():
            item = Item(row + 1, examples[row].text, " ".join(outputs[row].split()), [])
            digest = hashlib.sha256(f"{row} {item.source} {item.compression}".encode())
            # The prefix stops a spreadsheet from reading the code as a number.
            items.setdefault(f"item-{digest.hexdigest()[:10]}", item).systems.append(system)
    return items


def write_sheet(path: Path, key: Key, seed: str) -> None:
    """Shuffles the sentences, and each one's compressions, which stay together for comparison."""
    rng = random.Random(seed)
    sentences = sorted({item.sentence for item in key.items.values()})
    rng.shuffle(sentences)
    codes = rng.sample(sorted(key.items), len(key.items))
    place = {sentence: position for position, sentence in enumerate(sentences)}
    codes.sort(key=lambda code: place[key.items[code].sentence])
    with open_output(path) as stream:
        stream.write("\ufeff")  # without it, Excel does not read UTF-8
        writer = csv.writer(stream, lineterminator="\n")
        scale = f"({key.lowest}-{key.highest})"
        writer.writerow([*TEXT_COLUMNS, *(f"{aspect} {scale}" for aspect in key.aspects)])
        for code in codes:
            texts = map(_as_text, (key.items[code].source, key.items[code].compression))
            writer.writerow([code, *texts, *[""] * len(key.aspects)])


def _as_text(cell: str) -> str:
    """Keeps a spreadsheet from evaluating the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def read_sheet(path: str, key: Key) -> Ratings:
    """Reads one rater's filled sheet, in any row order. Empty cells are left out."""
    ratings: Ratings = {}
    with open_table(path, "item") as table:
        columns = {}
        for aspect in key.aspects:
            column = find_column(table.columns, [f"{aspect} ({key.lowest}-{key.highest})", aspect])
            if column is None:
                raise InputError(f"{table.name} has no column for {aspect!r}")
            columns[aspect] = column
        for row in table:
            where, code = f"{table.name}, line {row.line}", row.text.strip().lower()
            if code not in key.items:
                raise InputError(f"{where}: {row.text!r} is not an item of this key")
            for aspect, column in columns.items():
                if cell := str(row.fields.get(column, "")).strip():
                    if (code, aspect) in ratings:
                        raise InputError(f"{where}: {code} is rated twice; a sheet has one rater")
                    ratings[code, aspect] = _parse_rating(cell, key, where)
    if not ratings:
        raise InputError(f"{table.name} has no ratings in it")
    return ratings


def _parse_rating(cell: str, key: Key, where: str) -> float:
    try:
        rating = float(cell.replace(",", "."))
    except ValueError:
        rating = float("nan")
    if not key.lowest <= rating <= key.highest:
        raise InputError(f"{where}: {cell!r} is not a rating from {key.lowest} to {key.highest}")
    return rating
