"""Trains an Operation Network or one of its baselines."""

import contextlib
import functools

from etils import epath

from opnet_jax.batch import count_words
from opnet_jax.rewriter import Request, Rewriter
from opnet_jax.training import checkpoints
from opnet_jax.training.loop import train
from opnet_jax.vocabulary import Vocabulary
from opnet_jax.weights import Blueprint, Parameters
from sentcomp import settings
from sentcomp.errors import InputError
from sentcomp.runs.logs import RunLogs
from sentcomp.runs.manifest import Manifest, find_model
from sentcomp.runs.opnet import StoredOpnet
from sentcomp.runs.workdir import open_workdir
from sentcomp.training import opnet_data
from sentcomp.training.data import fingerprint
from sentcomp.training.lexical import load_vectors
from sentcomp.training.networks import announce, check_seed
from sentcomp.training.opnet_config import OpnetConfig

_SAMPLES = 4


def run(tree: settings.Tree, folder: epath.Path) -> None:
    config = settings.build(OpnetConfig, tree)
    check_seed(config.seed)
    if not config.data.train:
        raise InputError("data.train names no file")
    training, dev = config.data.load(config.data.train), config.data.load(config.data.dev)
    with open_workdir(folder, config) as workdir:

        @functools.cache
        def parent() -> StoredOpnet:
            source = find_model(str(config.init_from))
            return StoredOpnet.load(source, Manifest.read(source))

        def write_vocabulary() -> None:
            if config.init_from:
                parent().blueprint.vocabulary.save(folder)
            else:
                corpora = config.data.load(config.vocabulary_data) or training
                Vocabulary.build(opnet_data.token_pairs(corpora), config.vocabulary).save(folder)

        aligner = opnet_data.make_aligner(training + dev, config.aligner)
        groups, dev_groups = (
            opnet_data.aligned_groups(c, aligner, config) for c in (training, dev)
        )
        links = [c.file.alignments for c in training + dev if c.file.alignments]
        alignments = b"".join(config.data.find(path).read_bytes() for path in links)
        workdir.establish(fingerprint(training + dev, alignments), write_vocabulary)
        blueprint = Blueprint(config.model, Vocabulary.load(folder))
        parameters = blueprint.initialize(config.seed)
        if not checkpoints.saved_steps(folder):
            parameters = _first_parameters(
                blueprint, parent().parameters if config.init_from else parameters, config
            )
        announce(parameters, sum(len(group.targets) for group in groups), "pairs")

        def sample(parameters: Parameters) -> list[tuple[str, str]]:
            shown = [g for g in dev_groups if g.bucket == dev_groups[0].bucket][:_SAMPLES]
            # A model with a length signal is asked for the length of the first reference.
            requests = [
                Request(g.source, aim=sum(map(count_words, g.targets[0][0]))) for g in shown
            ]
            rewriter = Rewriter(blueprint.build(parameters), blueprint.vocabulary, config.search)
            return [
                (" ".join(group.source), " ".join(best.tokens))
                for group, (best, *_) in zip(shown, rewriter(requests), strict=True)
            ]

        batches, dev_batches = (
            opnet_data.make_batches(g, blueprint.vocabulary, config.batch)
            for g in (groups, dev_groups)
        )
        with contextlib.closing(RunLogs(folder, config.train.steps, sample)) as logs:
            train(
                parameters,
                blueprint.loss,
                functools.partial(batches.shuffled, config.seed),
                [(b, sum(len(g.targets) for g in items)) for b, items in dev_batches.once()],
                config.train,
                folder,
                config.seed,
                logs,
            )


def _first_parameters(
    blueprint: Blueprint, parameters: Parameters, config: OpnetConfig
) -> Parameters:
    try:
        if config.embeddings and not config.init_from:
            vectors = load_vectors(config.embeddings, blueprint.vocabulary.embedded_words())
            return blueprint.with_vectors(parameters, vectors)
        blueprint.build(parameters)
    except ValueError as error:
        raise InputError(f"{config.init_from or config.embeddings}: {error}") from error
    return parameters
