import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from fewbits.core.errors import FewbitsError, FewbitsWarning, warn
from fewbits.core.parallel import checkpoint, ordered_map


def test_outputs_keep_their_order_and_report_progress():
    seen = []
    outputs = ordered_map(abs, range(0, -20, -1), progress=lambda *step: seen.append(step))
    assert list(outputs) == list(range(20))
    assert seen == [(done, 20) for done in range(1, 21)]


def test_tasks_in_flight_are_bounded():
    drawn = []
    items = (drawn.append(item) or item for item in range(50))
    for output in ordered_map(abs, items, in_flight=3):
        assert len(drawn) <= output + 3


def test_only_the_outermost_map_is_parallel():
    def threads_used(_):
        return {threading.get_ident(), *ordered_map(lambda _: threading.get_ident(), range(5))}

    assert [len(used) for used in ordered_map(threads_used, range(3))] == [1, 1, 1]


def test_a_failure_ends_the_other_tasks():
    started, finished = threading.Event(), []

    def task(item):
        if item == 0:
            started.wait()
            raise KeyError
        started.set()
        for _ in range(2000):
            checkpoint()
            time.sleep(0.005)
        finished.append(item)

    with ThreadPoolExecutor(2) as pool, pytest.raises(KeyError):
        list(ordered_map(task, range(2), executor=pool))
    assert not finished


def test_warnings_come_back_from_other_processes_in_order():
    with ProcessPoolExecutor(1) as pool, pytest.warns(FewbitsWarning) as caught:
        list(ordered_map(warn, "abc", executor=pool))
    assert [str(each.message) for each in caught if each.category is FewbitsWarning] == list("abc")


@pytest.mark.parametrize("option", [{"executor": 4}, {"progress": True}])
def test_wrong_options_are_named(option):
    with pytest.raises(FewbitsError, match=f"{next(iter(option))} must be"):
        list(ordered_map(abs, [1], **option))
