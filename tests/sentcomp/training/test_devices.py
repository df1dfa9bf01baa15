"""The tiny run on other device layouts. Subprocesses have neither spaCy nor TFDS."""

import signal
import socket

import pytest

from sentcomp import Compressor
from sentcomp.cli import main

NO_DEV = "data.dev=[]"  # evaluating would compile two more programs for each layout


def free_loopback_address():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{listener.getsockname()[1]}"


def on_two_hosts(launch, *command):
    hosts = ["--coordinator", free_loopback_address(), "--hosts", 2, "--host-index"]
    return [launch(*command, *hosts, index) for index in range(2)]


def assert_ends(process, status):
    _, notices = process.communicate(timeout=600)
    assert process.returncode == status, notices
    return notices


def compress(model, sentences):
    texts = sentences.read_text().splitlines()
    return [record.compression for record in Compressor.load(model).compress(texts)]


def test_four_devices_give_the_same_loss_and_hand_over_to_one(
    tiny, finished, launch, train, losses, sentences, tmp_path
):
    folder = tmp_path / "run"
    command = ["train", tiny, "--workdir", folder, NO_DEV, "train.steps=3"]
    assert "on 4 cpu devices" in assert_ends(launch(*command, JAX_NUM_CPU_DEVICES="4"), 0)
    assert all(compress(folder, sentences))

    status, notices = train(folder, NO_DEV)
    assert status == 0 and "resuming from step 3" in notices
    assert losses(folder) == pytest.approx(losses(finished), rel=1e-4)


def test_two_hosts_train_and_stop_together(
    tiny, finished, launch, train, losses, wait_for_steps, tmp_path
):
    hosts = on_two_hosts(launch, "train", tiny, "--workdir", tmp_path, NO_DEV, "train.steps=9999")
    wait_for_steps(hosts[0], tmp_path, 4)
    hosts[1].terminate()
    for host in hosts:
        assert "on 2 cpu devices" in assert_ends(host, 128 + signal.SIGTERM)
    assert losses(tmp_path)[:4] == pytest.approx(losses(finished), rel=1e-4)

    saved = len(losses(tmp_path))
    status, notices = train(tmp_path, NO_DEV, f"train.steps={saved + 1}")
    assert status == 0 and f"resuming from step {saved}" in notices


def test_two_hosts_compress_as_one_does(finished, launch, sentences, tmp_path):
    expected = compress(finished, sentences)
    command = ["compress", sentences, "--model", finished, "-o", tmp_path / "out.txt"]
    for host in on_two_hosts(launch, *command):
        assert_ends(host, 0)
    assert (tmp_path / "out.txt").read_text().splitlines() == expected


def test_bfloat16_with_accumulation_follows_float32(finished, train, losses, tmp_path):
    status, _ = train(tmp_path, NO_DEV, "train.precision=bfloat16", "train.accumulate=2")
    assert status == 0
    assert losses(tmp_path)[0] == pytest.approx(losses(finished)[0], rel=0.1)
    assert losses(tmp_path)[-1] < losses(tmp_path)[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--hosts 2", "go together"),
        ("--coordinator 127.0.0.1:1 --hosts 2 --host-index 2", "below --hosts"),
        ("--coordinator 127.0.0.1 --hosts 2 --host-index 0", "HOST:PORT"),
    ],
)
def test_bad_host_options_are_refused(tiny, tmp_path, capsys, options, message):
    assert main(["train", tiny, "--workdir", str(tmp_path), *options.split()]) == 2
    assert message in capsys.readouterr().err
