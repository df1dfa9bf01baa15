"""TensorFlow Datasets builders for the public corpora. They do not need TensorFlow."""

import abc
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import tensorflow_datasets as tfds

from sentcomp.corpora import releases
from sentcomp.corpora.pairs import Example
from sentcomp.errors import InputError

__all__ = ["ClarkeSpoken", "ClarkeWritten", "GoogleCompression", "MsrCompression"]

_SPLITS = ("train", "dev", "test")
_GOOGLE_TRAINING_FILES = [f"sent-comp.train{part:02}.json.gz" for part in range(1, 11)]


class CorpusBuilder(tfds.core.GeneratorBasedBuilder):
    """Downloads a release, or reads a manual download, into ArrayRecord files.

    Args:
        source: A manual download: the release's file, or a folder that holds it, unpacked or not.
        mirror: An address to download the release's files from, in place of the authors'.
    """

    VERSION = tfds.core.Version("1.0.0")
    ADDRESS: ClassVar[str]
    CREDIT: ClassVar[str]
    TERMS: ClassVar[str]

    def __init__(
        self, *, source: Path | None = None, mirror: str | None = None, **kwargs: Any
    ) -> None:
        self._source, self._address = source, (mirror or self.ADDRESS).rstrip("/")
        super().__init__(**{"file_format": "array_record", **kwargs})

    @abc.abstractmethod
    def _read_splits(self, downloads: Any) -> dict[str, Iterable[Example]]: ...

    def _info(self) -> Any:
        text = tfds.features.Text
        features = {"id": text(), "text": text(), "doc": text()}
        return tfds.core.DatasetInfo(
            builder=self,
            description=f"Sentence compressions by {self.CREDIT}.",
            license=self.TERMS,
            features=tfds.features.FeaturesDict(
                {**features, "references": tfds.features.Sequence(text())}
            ),
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Any]:
        splits = self._read_splits(dl_manager).items()
        return {name: self._generate_examples(name, examples) for name, examples in splits}

    def _generate_examples(
        self, split: str, examples: Iterable[Example]
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        position = None
        for position, example in enumerate(examples):
            record = {"id": example.id, "text": example.text, "doc": example.doc or ""}
            yield position, {**record, "references": list(example.references)}
        if position is None:
            raise InputError(f"{self._source or self._address}: too few pairs for a {split} split")

    def _fetch(self, downloads: Any, file_name: str) -> Path:
        if self._source:
            if not self._source.exists():
                raise InputError(f"{self._source}: no such file or folder")
            inside = self._source / file_name
            return inside if inside.is_file() else self._source
        address = f"{self._address}/{file_name}"
        advice = "run the command again, or download the file yourself and pass --from"
        try:
            path = Path(downloads.download(address))
        except (OSError, tfds.download.DownloadError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"could not download {address} ({cause}); {advice}") from None
        if not releases.is_whole_archive(path):
            # TFDS has cached the file and its checksum, and would hold the next attempt to them.
            path.unlink()
            path.with_name(f"{path.name}.INFO").unlink(missing_ok=True)
            raise InputError(f"{address} arrived cut off, or is not an archive; {advice}")
        return path


class MsrCompression(CorpusBuilder):
    ADDRESS = "https://download.microsoft.com/download/C/C/A/CCA10A93-4372-44CB-A2A3-B433ADB27276"
    CREDIT = "Toutanova, Brockett, Tran and Amershi (2016), written by crowd workers"
    TERMS = "Microsoft Research Data License: non-commercial research only"

    def _read_splits(self, downloads: Any) -> dict[str, Iterable[Example]]:
        release = self._fetch(downloads, "Release.zip")
        return {split: releases.read_msr(release, split) for split in _SPLITS}


class ClarkeWritten(CorpusBuilder):
    ADDRESS = "https://www.jamesclarke.net/media/data"
    CREDIT = "Clarke and Lapata (2008) and their annotators"
    TERMS = "Distributed for research"
    _ARCHIVE, _FOLDERS = "written-compressions.tar.gz", "written"

    def _read_splits(self, downloads: Any) -> dict[str, Iterable[Example]]:
        release = self._fetch(downloads, self._ARCHIVE)
        return {split: releases.read_clarke(release, self._FOLDERS, split) for split in _SPLITS}


class ClarkeSpoken(ClarkeWritten):
    _ARCHIVE, _FOLDERS = "broadcastnews-compressions.tar.gz", "annotator[123]"


class GoogleCompression(CorpusBuilder):
    """The eval file in three splits and, with `large`, the ten training files as `train-large`."""

    ADDRESS = "https://github.com/google-research-datasets/sentence-compression/raw/master/data"
    CREDIT = "Filippova and Altun (2013)"
    TERMS = 'Provided "as is"'

    def __init__(self, *, large: bool = True, **kwargs: Any) -> None:
        self._large = large
        super().__init__(**kwargs)

    def _read_splits(self, downloads: Any) -> dict[str, Iterable[Example]]:
        def fetch(file_name: str) -> Path:
            if (path := self._fetch(downloads, file_name)).is_dir():
                hint = " (--skip-large does without it)" * (file_name in _GOOGLE_TRAINING_FILES)
                raise InputError(f"{path} has no {file_name}{hint}")
            return path

        evaluation = fetch("comp-data.eval.json.gz")
        splits: dict[str, Iterable[Example]] = {
            split: releases.read_google_eval(evaluation, split) for split in _SPLITS
        }
        if self._large and not (self._source and self._source.is_file()):
            parts = [fetch(file_name) for file_name in _GOOGLE_TRAINING_FILES]
            splits["train-large"] = releases.read_google_training(parts)
        return splits
