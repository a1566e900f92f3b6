from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from nearword.runtime.cancellation import Cancellation, Cancelled, check_cancelled
from support.remote import remote_stub
from support.service import eventually


def test_a_cancellation_reaches_only_its_own_work():
    cancellation = Cancellation()

    def work():
        check_cancelled()
        cancellation.cancel()
        assert Cancellation().run(check_cancelled) is None
        check_cancelled()

    with pytest.raises(Cancelled):
        cancellation.run(work)
    check_cancelled()


def test_a_callback_runs_once_and_only_within_its_block():
    cancellation, calls = Cancellation(), []
    with cancellation.calling(lambda: calls.append("before")):
        pass
    with cancellation.calling(lambda: calls.append("during")):
        cancellation.cancel()
        cancellation.cancel()
    with cancellation.calling(lambda: calls.append("after")):
        assert calls == ["during", "after"]


def test_work_in_a_child_stops_and_the_child_lives_on(tmp_path):
    cancellation, started = Cancellation(), tmp_path / "started"
    with ThreadPoolExecutor(1) as pool, closing(remote_stub()) as remote:
        job = pool.submit(
            cancellation.run, lambda: remote.call("wait_for_cancellation", str(started))
        )
        eventually(started.exists)
        pid = remote.pid
        cancellation.cancel()
        assert isinstance(job.exception(60), Cancelled)
        assert (remote.call("echo", 1), remote.pid) == (1, pid)
