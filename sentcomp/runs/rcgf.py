"""A flipping model as it is stored in a run folder or an exported model. No file is a pickle."""

import dataclasses
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from etils import epath

from rcgf import rules
from rcgf.scorers.combined import Scorers, Weights
from rcgf.scorers.ngrams import LanguageModel, decode_words, encode_words
from rcgf.scorers.significance import Significance
from sentcomp import settings
from sentcomp.errors import InputError
from sentcomp.runs.manifest import Manifest, write_whole

SUMMARY = "scorers.json"  # written last, so it marks a finished run
_LINEAR = ("perceptron", "logistic")
_WEIGHT_LEVELS = 2047  # either side of 0; finer steps change no output and compress far worse


def read_rules(preset_or_file: str) -> dict[str, Any]:
    """A rule set's data, with what it extends merged in."""
    try:
        is_file = Path(preset_or_file).is_file() or not preset_or_file.isidentifier()
        data = settings.read_yaml(preset_or_file) if is_file else {"extends": preset_or_file}
        rules.RuleSet.from_data(data)
        return rules.resolve(data)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"constraints {preset_or_file}: {error}") from error


def quantized(weights: np.ndarray) -> dict[str, np.ndarray]:
    step = np.float32(max(np.abs(weights).max(), 1e-9) / _WEIGHT_LEVELS)
    return {"levels": np.round(weights / step).astype(np.int16), "step": np.asarray(step)}


def dequantized(arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    return arrays["levels"] * arrays["step"]


def save_arrays(folder: epath.Path, name: str, arrays: Mapping[str, np.ndarray]) -> None:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    write_whole(folder / f"{name}.npz", buffer.getvalue())


def load_arrays(folder: epath.Path, name: str) -> dict[str, np.ndarray]:
    path = folder / f"{name}.npz"
    try:
        return dict(np.load(io.BytesIO(path.read_bytes()), allow_pickle=False))
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged ({error})") from error


def counts_to_arrays(significance: Significance) -> dict[str, np.ndarray]:
    return {
        "words": encode_words(list(significance.counts)),
        "counts": np.array(list(significance.counts.values()), np.int64),
        "topic_total": np.array(significance.topic_total),
    }


def counts_from_arrays(arrays: Mapping[str, np.ndarray]) -> Significance:
    counts = zip(decode_words(arrays["words"]), arrays["counts"].tolist(), strict=False)
    return Significance(dict(counts), float(arrays["topic_total"]))


class StoredRcgf(NamedTuple):
    scorers: Scorers
    weights: Weights  # with a bonus that keeps the default share of words
    fill_bonus: float  # on top of that, enough to keep nearly all, so that a limit gets used
    rules: dict[str, Any]

    @classmethod
    def load(cls, folder: epath.Path, manifest: Manifest) -> "StoredRcgf":
        if not (folder / SUMMARY).exists():
            raise InputError(f"{folder} has not finished training; run `sentcomp train` again")
        try:
            summary = json.loads((folder / SUMMARY).read_text())
            arrays = {name: load_arrays(folder, name) for name in summary["files"]}
            scorers = Scorers(
                counts_from_arrays(arrays["counts"]),
                LanguageModel.from_arrays(arrays["lm"]) if "lm" in arrays else None,
                reach=summary["reach"],
                **{name: dequantized(arrays[name]) for name in _LINEAR if name in arrays},
            )
            return cls(
                scorers, Weights(**summary["weights"]), summary["fill_bonus"], summary["rules"]
            )
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{folder / SUMMARY} is damaged ({error})") from error

    def save(self, folder: epath.Path) -> None:
        files = {"counts": counts_to_arrays(self.scorers.significance)}
        if self.scorers.language_model:
            files["lm"] = self.scorers.language_model.to_arrays()
        for name in _LINEAR:
            if (weights := getattr(self.scorers, name)) is not None:
                files[name] = quantized(weights)
        for name, arrays in files.items():
            save_arrays(folder, name, arrays)
        summary = {
            "files": list(files),
            "reach": self.scorers.reach,
            "weights": dataclasses.asdict(self.weights),
            "fill_bonus": self.fill_bonus,
            "rules": self.rules,
        }
        write_whole(folder / SUMMARY, json.dumps(summary, indent=1) + "\n")
