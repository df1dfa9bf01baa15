import json
import os
import statistics
from pathlib import Path

import pytest
import submitit  # noqa: F401  (importing it under capsys makes absl close the captured stream)

from sentcomp import settings
from sentcomp.cli import main
from sentcomp.sweeps import launch
from sentcomp.sweeps.plan import Sweep
from sentcomp.training.opnet_config import OpnetConfig
from sentcomp.training.rcgf_config import RcgfConfig

TESTS = Path(__file__).parents[2]
EXPERIMENTS = TESTS.parent / "experiments"
PAIRS = """text\treference
The old farm finally sold the new van last week.\tThe farm sold the van.
The busy club quietly painted the small roof.\tThe club painted the roof.
"""
# Runs a job array's tasks in turn in the background, with Slurm's variables.
SBATCH = """#!/bin/sh
last=$(sed -n 's/^#SBATCH --array=0-\\([0-9]*\\).*/\\1/p' "$1")
cp "$1" "$0.job"
export SLURM_ARRAY_JOB_ID=7 SLURM_JOB_NODELIST=localhost
for task in $(seq 0 "$last"); do
    SLURM_JOB_ID=7$task SLURM_ARRAY_TASK_ID=$task bash "$0.job"
done > "$0.log" 2>&1 &
echo "Submitted batch job 7"
"""
SRUN = """#!/bin/sh
while case $1 in --output|--error) shift;; --*) ;; *) false;; esac; do shift; done
exec "$@"
"""


@pytest.fixture
def sweep(tmp_path, capsys):
    """Writes a sweep file and runs it. Returns the exit status, the table and the notices."""
    (tmp_path / "pairs.tsv").write_text(PAIRS)

    def run(*options, **keys):
        tree = {
            "base": str(TESTS / "sentcomp/training/tiny.yaml"),
            "variants": {"full": None},
            "evaluate": {"corpus": str(tmp_path / "pairs.tsv"), "metrics": ["word_f1"]},
        }
        (tmp_path / "sweep.yaml").write_text(json.dumps(tree | keys))
        command = ["sweep", str(tmp_path / "sweep.yaml"), "--workdir", str(tmp_path / "out")]
        return main([*command, *options]), *capsys.readouterr()

    return run


@pytest.fixture
def in_process(monkeypatch):
    """Saves each job the start of a process."""
    monkeypatch.setattr(launch, "_wait_passing_signals_on", lambda argv: main(argv[3:]))


def runs(tmp_path):
    return json.loads((tmp_path / "out/results.json").read_text())["runs"]


def test_a_sweep_outlives_a_failure_and_skips_finished_runs(sweep, in_process, tmp_path):
    keys = {"variants": {"broken": {"model.size": 1}, "full": None}, "seeds": [0, 1]}
    status, table, notices = sweep("train.steps=2", **keys)
    assert status == 2
    assert "unknown setting model.size" in notices
    assert notices.endswith("2 of 4 runs failed: broken/seed-0, broken/seed-1\n")
    assert (tmp_path / "out/full/seed-1/checkpoints/2").is_dir()

    scores = [run["scores"]["word_f1"] for run in runs(tmp_path)]
    assert f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f} (" in table
    assert "| broken  | 0 of 2 |" in table
    assert table == (tmp_path / "out/results.md").read_text()
    assert (tmp_path / "out/results.png").read_bytes().startswith(b"\x89PNG")
    for run in runs(tmp_path):
        assert run["truncation"]["rate"] == pytest.approx(run["scores"]["rate"], abs=5)

    status, _, notices = sweep("train.steps=2", "--seeds", "0,1")
    assert (status, notices) == (0, "skipping 2 finished of 2 runs\n")
    status, _, notices = sweep("train.steps=3")  # scores from other settings do not count
    assert status == 0 and "resuming from step 2" in notices


def test_a_sweep_of_flipping_models_scores_at_the_human_rate(sweep, in_process, tmp_path):
    status, _, notices = sweep(
        base=str(EXPERIMENTS / "configs/rcgf-smoke.yaml"),
        overrides={"data.train.limit": 10, "data.dev": "toy:dev"},
        variants={"only-logistic": {"scorers": ["logistic"]}},
    )
    assert status == 0, notices
    [run] = runs(tmp_path)
    assert run["scores"]["rate"] == pytest.approx(100 * (5 / 10 + 5 / 8) / 2, abs=7)
    assert run["scores"]["word_f1"] > run["truncation"]["word_f1"]


def test_a_local_job_fails_in_a_process_of_its_own(sweep):
    status, _, notices = sweep("method=magic")
    assert status == 2 and "full/seed-0 failed with exit status 2" in notices


def test_a_sweep_on_slurm(sweep, tmp_path, monkeypatch):
    commands = tmp_path / "bin"
    commands.mkdir()
    for name, script in {"sbatch": SBATCH, "srun": SRUN, "sacct": "#!/bin/sh\n"}.items():
        (commands / name).write_text(script)
        (commands / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{commands}{os.pathsep}{os.environ['PATH']}")
    keys = {"variants": {"broken": {"method": "magic"}, "full": None}, "slurm": {"partition": "x"}}
    status, _, notices = sweep("--slurm", **keys)
    assert status == 2 and "broken/seed-0 failed; see " in notices
    assert [run["variant"] for run in runs(tmp_path)] == ["full"]
    [script] = (tmp_path / "out/.slurm").glob("7_*.sh")
    assert "#SBATCH --partition=x" in script.read_text()


@pytest.mark.parametrize(
    ("options", "keys", "message"),
    [
        ([], {"variants": {"../up": None}}, "not fit to name a folder"),
        ([], {"variants": {"full": 3}}, "variants.full should hold"),
        ([], {"evaluate": {"corpus": "toy:dev", "metrics": ["f2"]}}, "evaluate.metrics should be"),
        (["--corpus", "absent.tsv"], {}, "absent.tsv is neither here nor in data"),
        (["--seeds", "1,1"], {}, "none twice"),
        (["seed=3"], {}, "use --seeds"),
    ],
)
def test_a_bad_sweep_starts_nothing(sweep, tmp_path, options, keys, message):
    status, _, notices = sweep(*options, **keys)
    assert status == 2 and message in notices
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("method", "record"), [("opnet", OpnetConfig), ("rcgf", RcgfConfig)])
def test_each_run_of_a_shipped_sweep_has_a_valid_config_of_its_own(method, record):
    path = EXPERIMENTS / f"sweeps/{method}-ablations.yaml"
    jobs = settings.build(Sweep, settings.read_yaml(path)).jobs(path.parent, {})
    assert len({repr(settings.build(record, each.config)) for each in jobs}) == len(jobs)
