"""Runs each job in a process of its own, here or on Slurm, so that a crash ends only that job."""

import contextlib
import dataclasses
import logging
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from etils import epath

from sentcomp.cache import cache_dir
from sentcomp.errors import InputError
from sentcomp.runs.manifest import is_remote
from sentcomp.sweeps.job import as_json
from sentcomp.sweeps.plan import Job

logger = logging.getLogger(__name__)


def _command(job: Job, workdir: epath.Path) -> list[str]:
    arguments = ["sweep", as_json(job), "--single-job", "--workdir", str(workdir)]
    return [sys.executable, "-m", "sentcomp", *arguments]


def run_locally(jobs: Sequence[Job], workdir: epath.Path) -> None:
    for number, job in enumerate(jobs, 1):
        logger.info("run %d of %d: %s", number, len(jobs), job.name)
        if status := _wait_passing_signals_on(_command(job, workdir)):
            logger.warning("%s failed with exit status %d", job.name, status)


def _wait_passing_signals_on(command: Sequence[str]) -> int:
    """SIGTERM or Ctrl-C lets the run save, and then ends the sweep."""
    caught = []

    def pass_on(number: int, _: object) -> None:
        caught.append(number)
        process.terminate()

    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        previous = {n: signal.signal(n, pass_on) for n in (signal.SIGINT, signal.SIGTERM)}
        try:
            process.wait()
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
    if caught:
        raise SystemExit(128 + caught[0])
    return process.returncode


@dataclasses.dataclass
class _Requeued:
    """submitit requeues a preempted or timed-out task that has `checkpoint`. The run resumes."""

    command: list[str]

    def __call__(self) -> int:
        return subprocess.run(self.command, check=False).returncode

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def run_on_slurm(jobs: Sequence[Job], workdir: epath.Path, parameters: Mapping[str, Any]) -> None:
    import submitit
    from submitit.core.utils import FailedJobError, UncompletedJobError

    if not shutil.which("sbatch"):
        raise InputError("--slurm needs Slurm's sbatch command, which is not on the PATH")
    logs = cache_dir() / "slurm" if is_remote(workdir) else workdir / ".slurm"
    try:
        executor = submitit.SlurmExecutor(str(logs))
        executor.update_parameters(**{"job_name": "sentcomp", "time": 24 * 60, **parameters})
        tasks = executor.submit_array([_Requeued(_command(job, workdir)) for job in jobs])
    except (ValueError, RuntimeError) as error:
        raise InputError(f"could not submit to Slurm: {error}") from error
    logger.info("submitted %d runs to Slurm; their logs are in %s", len(tasks), logs)
    for job, task in zip(jobs, tasks, strict=True):
        with contextlib.suppress(FailedJobError, UncompletedJobError):
            if task.result() == 0:
                continue
        logger.warning("%s failed; see %s", job.name, task.paths.stderr)
