"""Making a corpus folder, from a public release or from a user's own pairs."""

import contextlib
import hashlib
import io
import json
import logging
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sentcomp.corpora.manifest import read_manifest, write_manifest
from sentcomp.corpora.pairs import Example
from sentcomp.errors import InputError
from sentcomp.files import open_output

PUBLIC_CORPORA = {
    "msr": "MsrCompression",
    "clarke-written": "ClarkeWritten",
    "clarke-spoken": "ClarkeSpoken",
    "google": "GoogleCompression",
}

Splits = dict[str, list[Example]]


def build_public(name: str, download_dir: Path, **settings: Any) -> tuple[Splits, dict[str, str]]:
    """Runs a corpus's TFDS builder. Returns its splits, and its credit and terms."""
    import tensorflow_datasets as tfds

    from sentcomp.corpora import builders

    # TFDS prints and logs about its scratch folder and internals; only its progress bars help.
    logging.getLogger("absl").setLevel(logging.ERROR)
    if not sys.stderr.isatty():
        tfds.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        builder = getattr(builders, PUBLIC_CORPORA[name])(data_dir=scratch, **settings)
        builder.download_and_prepare(
            download_dir=scratch if settings.get("source") else download_dir,
            download_config=tfds.download.DownloadConfig(try_download_gcs=False),
        )
        splits = {
            str(split): [_decode(record) for record in builder.as_data_source(split)]
            for split in builder.info.splits
        }
    return splits, {"credit": builder.CREDIT, "terms": builder.TERMS}


def _decode(record: Mapping[str, Any]) -> Example:
    references = tuple(reference.decode() for reference in record["references"])
    identifier, text, doc = (record[key].decode() for key in ("id", "text", "doc"))
    return Example(identifier, text, references, doc or None)


def split_pairs(examples: Sequence[Example], dev: float, test: float, seed: int) -> Splits:
    """Splits at random, but keeps a document, or a repeated source, within one split."""
    if not (dev >= 0 and test >= 0 and dev + test < 1):
        raise InputError(f"dev and test are shares that sum to less than 1, not {dev} and {test}")
    groups = [example.doc or example.text for example in examples]
    sizes = Counter(groups)
    # Unlike a random generator's, a hash's order is the same in every version and row order.
    unused = sorted(sizes, key=lambda group: hashlib.sha256(f"{seed} {group}".encode()).digest())
    held_out = {}
    for split, share in (("test", test), ("dev", dev)):
        missing = max(round(share * len(examples)), 1) if share else 0
        while missing > 0 and unused:
            group = unused.pop()
            held_out[group] = split
            missing -= sizes[group]
    if not unused:
        raise InputError(
            f"{len(sizes)} distinct source(s) or document(s) are too few to split; "
            "--split train keeps them together"
        )
    splits: Splits = {"train": [], "dev": [], "test": []}
    for example, group in zip(examples, groups, strict=True):
        splits[held_out.get(group, "train")].append(example)
    return {name: split for name, split in splits.items() if split}


def write_corpus(
    folder: Path, splits: Splits, credit: Mapping[str, str], inputs: Sequence[str], replace: bool
) -> None:
    """Writes `SPLIT.jsonl` files and the manifest. Other splits in the folder stay."""
    manifest = read_manifest(folder) or {}
    paths = {split: folder / f"{split}.jsonl" for split in splits}
    contents = {split: "".join(map(_as_line, examples)) for split, examples in splits.items()}
    for split, path in paths.items():
        if not replace and path.exists() and path.read_bytes() != contents[split].encode():
            raise InputError(f"{path} exists with other content; --force replaces it")
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:  # no split is replaced until all are written
        for split, path in paths.items():
            stream = stack.enter_context(open_output(path, inputs))
            stream.write(contents[split])
            stream.flush()
    counts = manifest.get("splits", {})
    for split, examples in splits.items():
        pairs = sum(len(example.references) for example in examples)
        counts[split] = {"sources": len(examples), "pairs": pairs, **credit}
        print(f"{paths[split]}: {len(examples):,} sources, {pairs:,} pairs")
    write_manifest(folder, {"splits": counts})


def _as_line(example: Example) -> str:
    doc = {"doc": example.doc} if example.doc else {}
    record = {"id": example.id, **doc, "text": example.text, "references": example.references}
    return json.dumps(record, ensure_ascii=False) + "\n"
