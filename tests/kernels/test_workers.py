import itertools
import threading
import time

import pytest

from nearword_trainer.runtime.threads import TASKS_AHEAD, ThreadPool


def test_results_keep_their_order_and_each_thread_has_one_number():
    def task(worker, item):
        time.sleep(item % 3 / 1000)
        return item, worker, threading.get_ident()

    with ThreadPool(3) as workers:
        results = list(workers.map(task, range(60)))
    assert [item for item, *_ in results] == list(range(60))
    numbered = {(worker, thread) for _, worker, thread in results}
    assert len(numbered) == len(dict(numbered)) and set(dict(numbered)) <= {0, 1, 2}


def test_tasks_run_at_the_same_time():
    barrier = threading.Barrier(4, timeout=30)
    with ThreadPool(4) as workers:
        assert sorted(workers.map(lambda *_: barrier.wait(), range(4))) == [0, 1, 2, 3]


def test_an_error_reaches_the_caller_and_ends_the_work():
    items = itertools.count()
    with pytest.raises(ZeroDivisionError), ThreadPool(2) as workers:
        list(workers.map(lambda _, item: 1 / (item - 5), items))
    assert next(items) <= 6 + 2 * TASKS_AHEAD


def test_an_interrupt_drops_waiting_tasks_and_abandons_a_stuck_one():
    release, started, finished = threading.Event(), [], []

    def task(_, item):
        started.append(item)
        if item:
            release.wait(30)
            finished.append(item)

    with pytest.raises(KeyboardInterrupt), ThreadPool(1) as workers:
        for _ in workers.map(task, range(100)):
            raise KeyboardInterrupt
    assert not finished
    release.set()
    time.sleep(0.05)
    assert started in ([0], [0, 1])
