"""Trains a neural scorer."""

import contextlib
import functools
import json
import logging

import jax
import numpy as np
from etils import epath

from opnet_jax.training import checkpoints
from opnet_jax.training.loop import train
from opnet_jax.weights import Parameters
from sentcomp import settings
from sentcomp.errors import InputError
from sentcomp.neural import losses
from sentcomp.neural.adapters import Adapted
from sentcomp.neural.inputs import Reader
from sentcomp.neural.predictor import Predictor
from sentcomp.neural.pretrained import load_pretrained
from sentcomp.runs.logs import RunLogs
from sentcomp.runs.manifest import MANIFEST, Manifest, find_model
from sentcomp.runs.neural import Fixed
from sentcomp.runs.weights import load_weights
from sentcomp.runs.workdir import open_workdir
from sentcomp.training.data import fingerprint
from sentcomp.training.distillation import Teacher
from sentcomp.training.networks import announce, check_seed
from sentcomp.training.neural_config import NeuralConfig
from sentcomp.training.neural_data import labelled_items, make_batches, taught_items
from sentcomp.training.rcgf_data import label

_SAMPLES = 4

logger = logging.getLogger(__name__)


def run(tree: settings.Tree, folder: epath.Path) -> None:
    config = settings.build(NeuralConfig, tree)
    check_seed(config.seed)
    training, dev = config.data.load(config.data.train), config.data.load(config.data.dev)
    rules = config.constraints.resolved()
    teacher = None
    if config.teacher.model:
        teacher = Teacher(
            config.teacher.model, config.teacher.unlabelled, config.data, config.parser
        )
    with open_workdir(folder, config) as workdir:
        is_fresh = not checkpoints.saved_steps(folder)
        parent = find_model(config.init_from) if config.init_from and is_fresh else None
        settled = folder if (folder / MANIFEST).exists() else parent
        expected = Fixed.load(settled).encoder if settled else None
        pretrained = load_pretrained(config.model.encoder, expected)
        adapted = Adapted(config.model, pretrained.sizes)
        if parent:
            parameters = load_weights(parent, Manifest.read(parent), adapted.shapes)
        else:
            parameters = adapted.initialize(config.seed)

        logger.info("parsing")
        reader = Reader(pretrained.tokenizer, pretrained.sizes.positions)
        items, dev_items = (labelled_items(own, reader, config.parser) for own in (training, dev))
        if teacher:
            items += taught_items(teacher, reader, config.teacher.rates)
        if not items:
            raise InputError(
                "no reference shares a word with its source, so there is nothing to learn"
            )
        workdir.establish(
            fingerprint(training + dev, json.dumps([rules, teacher and teacher.texts]).encode()),
            lambda: Fixed(pretrained.identity, rules).save(folder),
        )
        announce(parameters, len(items), "sentences")
        shown = label([c._replace(examples=c.examples[:_SAMPLES]) for c in dev[:1]], config.parser)

        def sample(trained: Parameters) -> list[tuple[str, str]]:
            """The words that are likelier kept than not, before any constraint."""
            parses = [item.parse for item in shown]
            predict = Predictor(adapted, pretrained, trained)
            expectations = predict(parses, [item.rate for item in dev_items[: len(parses)]])
            return [
                (" ".join(parse.words), " ".join(np.array(parse.words)[expected.kept > 0.5]))
                for parse, expected in zip(parses, expectations, strict=False)
            ]

        batches, dev_batches = (
            make_batches(own, reader, config.batch) for own in (items, dev_items)
        )
        with contextlib.closing(RunLogs(folder, config.train.steps, sample)) as logs:
            train(
                parameters,
                jax.tree_util.Partial(functools.partial(losses.loss, adapted), pretrained.weights),
                functools.partial(batches.shuffled, config.seed),
                [(batch, len(own)) for batch, own in dev_batches.once()],
                config.train,
                folder,
                config.seed,
                logs,
            )
