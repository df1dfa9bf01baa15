"""Trains a flipping model. Each stage is saved as it ends, so that a rerun can resume."""

import functools
import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from etils import epath
from jaxtyping import Float

from rcgf.parse import Parse
from rcgf.rules import RuleSet
from rcgf.scorers import features, learning
from rcgf.scorers.arpa import read_arpa
from rcgf.scorers.combined import Scorers
from rcgf.scorers.expectation import Expectation
from rcgf.scorers.kneser_ney import train_trigram_model
from rcgf.scorers.ngrams import LanguageModel, word_class
from rcgf.scorers.significance import TOPIC_POS, Significance
from sentcomp import settings
from sentcomp.errors import InputError
from sentcomp.files import read_lines
from sentcomp.runs import rcgf as stored
from sentcomp.runs.manifest import Manifest, find_model, write_whole
from sentcomp.runs.workdir import open_workdir
from sentcomp.training.data import fingerprint
from sentcomp.training.distillation import Teacher
from sentcomp.training.rcgf_config import RcgfConfig
from sentcomp.training.rcgf_data import Labelled, label, read_sentences
from sentcomp.training.rcgf_tuning import Tuner

Arrays = Mapping[str, np.ndarray]
Vector = Float[np.ndarray, " size"]
Extract = Callable[[Parse], features.Features]

logger = logging.getLogger(__name__)


def run(tree: settings.Tree, folder: epath.Path) -> None:
    config = settings.build(RcgfConfig, tree)
    data = config.data
    training, dev, extra = map(data.load, (data.train, data.dev, config.logistic.extra_data))
    rule_data = config.constraints.resolved()
    rules = RuleSet.from_data(rule_data)
    texts = [data.find(path) for path in config.language_model.text]
    texts += [data.find(file.path) for file in config.logistic.unlabelled]
    other_inputs = json.dumps(rule_data).encode() + b"".join(path.read_bytes() for path in texts)

    with open_workdir(folder, config) as workdir:
        workdir.establish(fingerprint(training + dev + extra, other_inputs), lambda: None)
        if (folder / stored.SUMMARY).exists():
            logger.info("nothing to do: %s is finished", folder)
            return
        logger.info("parsing")
        labelled, dev_labelled, extra_labelled = (
            label(c, config.parser) for c in (training, dev, extra)
        )
        if not labelled or not dev_labelled:
            raise InputError(
                "no reference shares a word with its source, so there is nothing to learn"
            )
        scorers = _Stages(config, folder, labelled, extra_labelled, rules).scorers()

        logger.info("tuning on dev")
        tuner = Tuner(dev_labelled, scorers, config.scorers, rules)
        weights, quality = tuner.tune()
        weights, _ = tuner.at_rate(weights, config.default_ratio)
        record = {"step": 0, "split": "dev", "f1": quality, "rate": tuner.human_rate}
        write_whole(folder / "metrics.jsonl", json.dumps(record) + "\n")
        stored.StoredRcgf(scorers, weights, tuner.fill_bonus(weights), rule_data).save(folder)
        logger.info("finished: dev F1 %.1f (words and bigrams) at the human rate", 100 * quality)


class _Stages:
    def __init__(
        self,
        config: RcgfConfig,
        folder: epath.Path,
        labelled: Sequence[Labelled],
        extra: Sequence[Labelled],
        rules: RuleSet,
    ) -> None:
        self._config, self._folder = config, folder
        self._labelled, self._extra, self._rules = labelled, extra, rules

    def scorers(self) -> Scorers:
        names = self._config.scorers
        significance = stored.counts_from_arrays(self._stage("counts", self._count))
        model = (
            LanguageModel.from_arrays(self._stage("lm", self._language_model))
            if "lm" in names
            else None
        )
        perceptron, logistic = (
            stored.dequantized(
                self._stage(name, functools.partial(self._learn, name, significance))
            )
            if name in names
            else None
            for name in ("perceptron", "logistic")
        )
        return Scorers(significance, model, perceptron, logistic, self._config.language_model.reach)

    def _stage(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        if (self._folder / f"{name}.npz").exists():
            logger.info("resuming after the stage %s", name)
        else:
            logger.info("learning %s", name)
            stored.save_arrays(self._folder, name, compute())
        return stored.load_arrays(self._folder, name)

    @functools.cached_property
    def _parent(self) -> Scorers | None:
        if self._config.init_from is None:
            return None
        source = find_model(self._config.init_from)
        return stored.StoredRcgf.load(source, Manifest.read(source)).scorers

    @functools.cached_property
    def _sentences(self) -> list[list[str]]:
        paths = map(self._config.data.find, self._config.language_model.text)
        own = [list(map(word_class, i.parse.forms)) for i in (*self._labelled, *self._extra)]
        return own + [sentence for path in paths for sentence in read_sentences(path)]

    def _count(self) -> Arrays:
        if self._parent:  # its weights were learned with features of its counts
            return stored.counts_to_arrays(self._parent.significance)
        counts = Counter(word for sentence in self._sentences for word in sentence)
        # Only the pairs are tagged, so they give the share of topic words in all the text.
        share = np.mean([pos in TOPIC_POS for item in self._labelled for pos in item.parse.pos])
        listed = dict(counts.most_common(self._config.language_model.vocabulary))
        return stored.counts_to_arrays(Significance(listed, max(counts.total() * float(share), 1)))

    def _language_model(self) -> Arrays:
        config = self._config.language_model
        if config.arpa:
            try:
                return read_arpa(read_lines(self._config.data.find(config.arpa))).to_arrays()
            except ValueError as error:
                raise InputError(f"{config.arpa}: {error}") from error
        if self._parent and self._parent.language_model and not config.text:
            return self._parent.language_model.to_arrays()
        arrays = train_trigram_model(self._sentences, config).to_arrays()
        return {k: v.astype(np.float16) if v.dtype.kind == "f" else v for k, v in arrays.items()}

    def _learn(self, name: str, significance: Significance) -> Arrays:
        config, start = getattr(self._config, name), getattr(self._parent, name, None)
        if start is None:
            start = np.zeros(1 << config.bits, np.float32)
        bits = len(start).bit_length() - 1
        extract = functools.partial(features.extract, significance=significance, bits=bits)
        learn = self._logistic if name == "logistic" else self._perceptron
        return stored.quantized(learn(start, extract))

    def _perceptron(self, start: Vector, extract: Extract) -> Vector:
        config, instances = self._config.perceptron, []
        for item in self._labelled:
            found, constraints = extract(item.parse), self._rules.constrain(item.parse)
            share = 1 / len(item.references)
            instances += [learning.Instance(found, constraints, m, share) for m in item.references]
        return learning.train_perceptron(
            instances, start, config.epochs, config.rate, self._config.seed
        )

    def _logistic(self, start: Vector, extract: Extract) -> Vector:
        config, rng = self._config.logistic, np.random.default_rng(self._config.seed)

        def lessons(labelled: Sequence[Labelled], epochs: int) -> Iterator[learning.Lesson]:
            pairs = [(item, mask) for item in labelled for mask in item.references]
            for index in np.concatenate([rng.permutation(len(pairs)) for _ in range(epochs)]):
                item, mask = pairs[index]
                share = 1 / len(item.references)
                yield learning.Lesson(extract(item.parse), Expectation.certain(mask), share)

        if self._extra:
            start = learning.train_logistic(lessons(self._extra, 1), start, config.rate)
            start *= config.extra_weight
        if config.teacher:
            run = self._config
            teacher = Teacher(config.teacher, config.unlabelled, run.data, run.parser)
            taught = (
                learning.Lesson(extract(parse), wanted)
                for parse, (wanted,) in teacher.lessons([run.default_ratio])
            )
            start = learning.train_logistic(taught, start, config.rate)
        # AdaGrad starts afresh, or its steps would be too small by now for the pairs to count.
        return learning.train_logistic(lessons(self._labelled, config.epochs), start, config.rate)
