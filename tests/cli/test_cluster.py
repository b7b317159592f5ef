"""Commands on a real Dask scheduler and worker processes, on loopback."""

import os
import socket
import time
from pathlib import Path

import pytest
from distributed import LocalCluster

from fewbits.cli.work import Workers, working
from fewbits.compression.mix.codec import Mix
from fewbits.core.parallel import ordered_map

EXAMPLES = Path(__file__).parents[2] / "examples"


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )


@pytest.fixture(scope="module")
def address():
    with local_cluster(2) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def files(tmp_path):
    genome = (EXAMPLES / "lambda_phage.fasta").read_text().split("\n", 1)[1].replace("\n", "")
    for index in range(3):
        (tmp_path / f"{index}.txt").write_text(genome[index * 2000 :][:3000])
    return sorted(tmp_path.glob("*.txt"))


@pytest.mark.parametrize(
    "line",
    [
        "analyze FILES",
        "distance FILES",
        "score FILES -m mix -m gzip",
        "rank TABLE --target sex",
        "bandit simulate --seeds 600",
    ],
)
def test_results_equal_the_single_thread_ones(cli, address, files, line):
    words = {"FILES": files, "TABLE": [EXAMPLES / "penguins.csv"]}
    arguments = [each for word in line.split() for each in words.get(word, [word])]
    alone = cli(*arguments, "--json", "--jobs", 1).json
    assert cli(*arguments, "--json", "--scheduler", address).json == alone


def test_archives_are_the_same_bytes(cli, address, tmp_path, monkeypatch):
    # Blocks are cut where the command runs, so small ones need no change in the workers.
    monkeypatch.setattr(Mix, "block_size", 2000)
    content = (EXAMPLES / "penguins.csv").read_bytes()
    source, near, far, back = (tmp_path / name for name in ("source", "near", "far", "back"))
    source.write_bytes(content)
    assert cli("compress", source, "-o", near, "--jobs", 1).status == 0
    assert cli("compress", source, "-o", far, "--scheduler", address).status == 0
    assert cli("decompress", far, "-o", back, "--scheduler", address).status == 0
    assert far.read_bytes() == near.read_bytes() and back.read_bytes() == content
    assert sum(cli("info", far, "--json").json["blocks"].values()) > 1


def test_a_killed_worker_changes_nothing_and_tasks_are_bounded(address, tmp_path):
    drawn, marker = [], tmp_path / "killed"

    def square(number):
        if number == 10 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), 9)
        time.sleep(0.01)
        return number**2

    with working("", Workers(scheduler=address)) as work:
        limit = 2 * max(os.cpu_count(), 2)
        items = (drawn.append(number) or number for number in range(40))
        for number, output in enumerate(ordered_map(square, items, executor=work.executor)):
            assert output == number**2 and len(drawn) <= number + limit
    assert marker.exists() and len(drawn) == 40


def test_a_cluster_that_cannot_work_is_an_error(cli, files):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        ran = cli("analyze", *files, "--scheduler", f"127.0.0.1:{unused.getsockname()[1]}")
    assert ran.status == 1 and "no Dask scheduler answers" in ran.err
    with local_cluster(0) as cluster:
        assert "no workers" in cli("analyze", *files, "--scheduler", cluster.scheduler_address).err
