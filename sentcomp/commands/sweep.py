"""Train and score variants of a config with several seeds, and write a table and a plot.

Running the same command again skips the finished runs and resumes the others.
"""

import argparse
import json
import logging
from pathlib import Path

from sentcomp import settings
from sentcomp.errors import InputError

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sweep", metavar="SWEEP", help="a YAML file with a base config, variants and seeds")
    add("overrides", nargs="*", metavar="key=value", help="for every run, e.g. train.steps=500")
    add("--workdir", required=True, metavar="DIR", help="local, or gs://")
    add("--seeds", metavar="A,B", help="in place of the sweep file's")
    add("--corpus", metavar="FILE", help="to score on, in place of the sweep file's")
    add("--slurm", action="store_true", help="submit the runs as a job array, and wait for them")
    add("--single-job", action="store_true", help=argparse.SUPPRESS)  # SWEEP is one job, as JSON


def run(args: argparse.Namespace) -> None:
    from sentcomp.runs.manifest import MANIFEST, as_folder
    from sentcomp.sweeps import launch
    from sentcomp.sweeps.job import evaluation_examples, run_job, stored_result
    from sentcomp.sweeps.plan import Job, Sweep
    from sentcomp.sweeps.report import write_report

    if args.single_job:
        run_job(settings.build(Job, json.loads(args.sweep)), as_folder(args.workdir))
        return
    tree, overrides = settings.read_yaml(args.sweep), settings.parse_overrides(args.overrides)
    if "seed" in overrides:
        raise InputError("a sweep sets each run's seed; use --seeds")
    if args.seeds:
        tree |= settings.parse_overrides([f"seeds=[{args.seeds}]"])
    if args.corpus:
        tree = settings.override(tree, {"evaluate.corpus": args.corpus})
    sweep, workdir = settings.build(Sweep, tree), as_folder(args.workdir)
    jobs = sweep.jobs(Path(args.sweep).parent, overrides)
    if (workdir / MANIFEST).exists():
        raise InputError(f"{workdir} holds a single run or model; choose another --workdir")

    pending = [job for job in jobs if stored_result(job, workdir) is None]
    if len(pending) < len(jobs):
        logger.info("skipping %d finished of %d runs", len(jobs) - len(pending), len(jobs))
    if pending:
        evaluation_examples(pending[0])  # a missing corpus would fail every run
        if args.slurm:
            launch.run_on_slurm(pending, workdir, sweep.slurm)
        else:
            launch.run_locally(pending, workdir)

    results = {job.name: result for job in jobs if (result := stored_result(job, workdir))}
    if results:
        print(write_report(jobs, results, workdir), end="")
    if failed := [job.name for job in jobs if job.name not in results]:
        raise InputError(f"{len(failed)} of {len(jobs)} runs failed: {', '.join(failed)}")
