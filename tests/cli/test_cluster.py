"""Commands on a real Dask scheduler and worker processes, on loopback."""

import contextlib
import os
import pickle
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import tiny_llama
from fewbits.cli.work import Workers, working
from fewbits.compression.language import codec
from fewbits.compression.mix.codec import Mix
from fewbits.core.parallel import ordered_map

EXAMPLES = Path(__file__).parents[2] / "examples"
FILE_SIZE = 3000


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FEWBITS_CACHE", str(tmp_path_factory.mktemp("cache")))
        with local_cluster(2) as cluster:
            yield cluster.scheduler_address


@pytest.fixture
def files(tmp_path):
    genome = (EXAMPLES / "lambda_phage.fasta").read_text().split("\n", 1)[1].replace("\n", "")
    for index in range(3):
        (tmp_path / f"{index}.txt").write_text(genome[index * 2000 :][:FILE_SIZE])
    return sorted(tmp_path.glob("*.txt"))


@pytest.fixture
def kill_a_worker(address, tmp_path):
    """Arms the workers, so that the one that starts a command's second task is killed."""

    class Killer(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing":
                with (tmp_path / "tasks").open("ab") as tasks:
                    tasks.write(b".")
                    tasks.flush()
                    if tasks.tell() == 2:
                        os.kill(os.getpid(), signal.SIGKILL)

    with Client(address, set_as_default=False) as client:

        @contextlib.contextmanager
        def armed():
            client.wait_for_workers(2)
            before = set(client.run(os.getpid).values())
            (tmp_path / "tasks").write_bytes(b"")
            client.register_plugin(Killer(), name="killer")
            yield
            client.wait_for_workers(2)
            client.unregister_worker_plugin("killer")
            assert len(before - set(client.run(os.getpid).values())) == 1

        yield armed


def spelled(line, files):
    words = {"FILES": files, "TABLE": [EXAMPLES / "penguins.csv"]}
    return [each for word in line.split() for each in words.get(word, [word])]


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
def test_results_equal_the_single_thread_ones(cli, address, files, kill_a_worker, line):
    alone = cli(*spelled(line, files), "--json", "--jobs", 1).json
    with kill_a_worker():
        assert cli(*spelled(line, files), "--json", "--scheduler", address).json == alone


def test_archives_are_the_same_bytes(cli, address, kill_a_worker, tmp_path, monkeypatch):
    # Blocks are cut where the command runs, so small ones need no change in the workers.
    monkeypatch.setattr(Mix, "block_size", 2000)
    content = (EXAMPLES / "penguins.csv").read_bytes()
    source, near, far, back = (tmp_path / name for name in ("source", "near", "far", "back"))
    source.write_bytes(content)
    assert cli("compress", source, "-o", near, "--jobs", 1).status == 0
    with kill_a_worker():
        assert cli("compress", source, "-o", far, "--scheduler", address).status == 0
    with kill_a_worker():
        assert cli("decompress", far, "-o", back, "--scheduler", address).status == 0
    assert far.read_bytes() == near.read_bytes() and back.read_bytes() == content
    assert sum(cli("info", far, "--json").json["files"][0]["blocks"].values()) > 1


def test_a_language_models_blocks_run_on_the_workers(cli, address, tmp_path, monkeypatch):
    model = f"lm:{tiny_llama.save(tmp_path / 'tiny')}"
    source, near, far, back = (tmp_path / name for name in ("source", "near", "far", "back"))
    source.write_bytes(tiny_llama.prose(400))
    monkeypatch.setattr(codec.LanguageModel, "block_size", 1000)
    assert cli("compress", source, "-o", near, "-m", model).status == 0
    assert cli("info", near, "--json").json["files"][0]["blocks"]["lm:tiny"] > 1
    assert len(pickle.dumps(codec.load(model))) < 2000
    monkeypatch.delattr(codec, "code_tokens")
    assert cli("compress", source, "-o", far, "-m", model, "--scheduler", address).status == 0
    assert cli("decompress", far, "-o", back, "-m", model, "--scheduler", address).status == 0
    assert far.read_bytes() == near.read_bytes() and back.read_bytes() == source.read_bytes()


def test_tasks_in_flight_are_bounded(address):
    drawn = []
    with working("", Workers(scheduler=address)) as work:
        limit = 2 * max(os.cpu_count(), 2)
        items = (drawn.append(number) or number for number in range(40))
        for number, output in enumerate(ordered_map(abs, items, executor=work.executor)):
            assert output == number and len(drawn) <= number + limit
    assert len(drawn) == 40


@pytest.mark.parametrize(
    ("line", "needed"), [("analyze FILES", 1), ("score FILES -m mix", 1), ("distance FILES", 2)]
)
def test_a_task_carries_only_the_files_that_it_needs(cli, files, monkeypatch, line, needed):
    sizes = []

    class Weighing(ThreadPoolExecutor):
        def submit(self, task):
            sizes.append(len(pickle.dumps(task)))
            return super().submit(task)

    monkeypatch.setattr("fewbits.cli.work.ThreadPoolExecutor", Weighing)
    assert cli(*spelled(line, files), "--jobs", 1).status == 0
    assert needed * FILE_SIZE < max(sizes) < (needed + 1) * FILE_SIZE


def test_a_cluster_that_cannot_work_is_an_error(cli, files):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        ran = cli("analyze", *files, "--scheduler", f"127.0.0.1:{unused.getsockname()[1]}")
    assert ran.status == 1 and "no Dask scheduler answers" in ran.err
    with local_cluster(0) as cluster:
        assert "no workers" in cli("analyze", *files, "--scheduler", cluster.scheduler_address).err
