"""Parsers for the public corpora as their authors release them."""

import contextlib
import gzip
import itertools
import json
import re
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from sentcomp.corpora.pairs import Example
from sentcomp.errors import InputError
from sentcomp.files.delimited import MAX_RECORD_CHARS
from sentcomp.files.lines import read_limited_lines

_MSR_FILES = {"train": "train.tsv", "dev": "valid.tsv", "test": "test.tsv"}
_CLARKE_SENTENCE = re.compile(r"<(original|compressed)\s+id=[\"']?([^\"'\s>]+)[^>]*>(.*?)</\1>")
_CLARKE_TAG = re.compile(r"<(original|compressed)\s")
_CLARKE_SPLITS = {2: "test", 5: "test", 8: "test", 4: "dev"}  # by document position mod 10
_GOOGLE_EVAL_ROWS = {"test": (0, 1000), "dev": (1000, 2000), "train": (2000, None)}


def read_msr(release: Path, split: str) -> Iterator[Example]:
    """A line is `id, domain, source`, then ` ||| compression, judge, ratings...`, with tabs."""
    files = _read_members(release, rf"RawData/{_MSR_FILES[split]}")
    name, lines = next(iter(files.items()))
    rows = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for position, (number, line) in enumerate(rows):
        source, *compressions = line.split(" ||| ")
        if source.count("\t") < 2 or not compressions:
            raise InputError(f"{release}: {name}, line {number}: not a source with compressions")
        references = tuple(compression.split("\t")[0].strip() for compression in compressions)
        yield Example(f"{split}-{position}", source.split("\t", 2)[2].strip(), references)


def read_clarke(release: Path, folders: str, split: str) -> Iterator[Example]:
    """Reads the folders that match a pattern, one for each annotator, and splits by document."""
    texts: dict[str, str] = {}
    references: dict[str, list[str]] = defaultdict(list)
    for name, lines in _read_members(release, rf"{folders}/[^./][^/]*").items():
        for number, line in enumerate(lines, 1):
            sentences = _CLARKE_SENTENCE.findall(line)  # not XML: ids can be unquoted
            if len(sentences) != len(_CLARKE_TAG.findall(line)):
                raise InputError(f"{release}: {name}, line {number}: a sentence is not closed")
            for kind, identifier, text in sentences:
                if kind == "original":
                    texts.setdefault(identifier, text.strip())
                elif text.strip():
                    references[identifier].append(text.strip())
    documents = defaultdict(list)
    for identifier, text in texts.items():
        doc = identifier.rpartition(".")[0]
        documents[doc].append(Example(identifier, text, tuple(references[identifier]), doc))
    for position, doc in enumerate(sorted(documents)):
        if _CLARKE_SPLITS.get(position % 10, "train") == split:
            yield from (example for example in documents[doc] if example.references)


def read_google_eval(path: Path, split: str) -> Iterator[Example]:
    pairs = itertools.islice(enumerate(_read_google(path)), *_GOOGLE_EVAL_ROWS[split])
    return (Example(f"eval-{position}", text, (short,)) for position, (text, short) in pairs)


def read_google_training(paths: list[Path]) -> Iterator[Example]:
    pairs = enumerate(itertools.chain.from_iterable(map(_read_google, paths)))
    return (Example(f"train-{position}", text, (short,)) for position, (text, short) in pairs)


def _read_google(path: Path) -> Iterator[tuple[str, str]]:
    """The file holds pretty-printed JSON objects with blank lines between them."""
    lines = enumerate(read_limited_lines(path, MAX_RECORD_CHARS), 1)
    for is_record, group in itertools.groupby(lines, key=lambda line: bool(line[1].strip())):
        if is_record:
            numbers, record_lines = zip(*group, strict=True)
            try:
                record = json.loads("\n".join(record_lines))
                pair = record["graph"]["sentence"].strip(), record["compression"]["text"].strip()
            except (ValueError, KeyError, TypeError, AttributeError):
                raise InputError(
                    f"{path}, line {numbers[0]}: not a record with a sentence and its compression"
                ) from None
            yield pair


def is_whole_archive(path: Path) -> bool:
    """Whether a zip or gzip file is complete. A server need not say how long a download is."""
    with contextlib.suppress(EOFError, zlib.error, gzip.BadGzipFile), gzip.open(path) as stream:
        while stream.read(1 << 20):
            pass
        return stream.tell() > 0
    return zipfile.is_zipfile(path)


def _read_members(release: Path, pattern: str) -> dict[str, list[str]]:
    """The lines of each matching file of an archive or a folder. Nothing is unpacked to disk."""
    matches = re.compile(rf"(^|/){pattern}$").search
    try:
        if release.is_dir():
            paths = [path for path in release.absolute().rglob("*") if matches(path.as_posix())]
            files = {path.as_posix(): path.read_bytes() for path in paths if path.is_file()}
        elif zipfile.is_zipfile(release):
            with zipfile.ZipFile(release) as zipped:
                files = {name: zipped.read(name) for name in filter(matches, zipped.namelist())}
        else:
            with tarfile.open(release) as tarred:
                members = (entry for entry in tarred if entry.isfile() and matches(entry.name))
                streams = ((entry.name, tarred.extractfile(entry)) for entry in members)
                files = {name: stream.read() for name, stream in streams if stream}
    except (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile):
        raise InputError(f"{release} is cut off, or is not the corpus's archive") from None
    if not files:
        raise InputError(f"{release} has no {pattern.removesuffix('[^./][^/]*')} in it")
    return {name: re.split(r"\r\n?|\n", _decode(files[name])) for name in sorted(files)}


def _decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("latin-1")
