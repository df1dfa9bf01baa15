"""The lease that stands in for a lock in a bucket. The training tests cover the local lock."""

import pytest
from etils import epath

from sentcomp.errors import InputError
from sentcomp.runs import lock


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "is_remote", lambda path: True)
    monkeypatch.setattr(lock, "HEARTBEAT_SECONDS", 0.2)
    return epath.Path(tmp_path)


def test_a_live_lease_refuses_a_second_run(folder):
    with lock.hold(folder), pytest.raises(InputError, match="in use"), lock.hold(folder):
        pass
    assert not (folder / lock.LOCK).exists()


def test_a_killed_runs_lease_is_taken_over(folder):
    (folder / lock.LOCK).write_text("killed 0")
    with lock.hold(folder):
        assert not (folder / lock.LOCK).read_text().startswith("killed")
