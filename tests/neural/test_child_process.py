import gc
import io
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from nearword import MissingExtra, ModelFailed, TooLarge, UnknownModel
from nearword.runtime import environment as extras
from nearword.runtime.child_process import ChildExited, ChildProcess
from nearword.runtime.child_protocol import ARRAY, JSON, MAPPING
from nearword_trainer.runtime.torch_process import _PICKLE
from support.remote import remote_stub
from support.service import eventually

KEYS = st.sampled_from([ARRAY, MAPPING]) | st.text()
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
ARRAYS = arrays.arrays(
    st.sampled_from(["f4", "i8", "?", ">u2"]), arrays.array_shapes(min_dims=0, min_side=0)
)
MESSAGES = st.recursive(
    LEAVES | ARRAYS | ARRAYS.map(np.transpose),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def pid_in(pid_file):
    return int(eventually(lambda: pid_file.exists() and pid_file.read_text()))


@pytest.fixture(scope="module")
def remote():
    remote = remote_stub()
    yield remote
    remote.close()


@pytest.mark.parametrize("codec", [JSON, _PICKLE], ids=["json", "pickle"])
@given(MESSAGES)
def test_a_message_arrives_whole_or_not_at_all(codec, message):
    codec.write(message, written := io.BytesIO())
    sent = written.getvalue()
    stream = io.BytesIO(sent * 2)
    for _ in range(2):
        np.testing.assert_equal(codec.read(stream), message)
    with pytest.raises(EOFError):
        codec.read(io.BytesIO(sent[:-1]))


def test_threads_get_their_own_answers_whatever_the_child_prints(remote):
    sent = [np.full(100_000, number) for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(lambda array: remote.call("echo", array), sent))
    np.testing.assert_array_equal(got, sent)


def test_errors_cross_over_and_the_process_goes_on(remote):
    with pytest.raises(TooLarge, match="Too much") as refused:
        remote.call("refuse")
    assert (refused.value.param, refused.value.details) == ("text", {"limit": 3})
    pid = remote.pid
    with pytest.raises(ModelFailed, match="The stub failed: KeyError"):
        remote.call("raise_key_error")
    os.kill(pid, signal.SIGINT)
    assert (remote.call("echo", 1), remote.pid) == (1, pid)


def test_progress_and_warnings_reach_the_parent(caplog):
    child, reports = ChildProcess(), []
    child.request("support.remote:Stub", ["stub"])
    assert child.request("count", [2], lambda *values: reports.append(values)) == 2
    assert (reports, caplog.messages) == ([(0, 2), (1, 2)], ["Counted."])
    # The caller's own fault is not taken for the child's, and leaves no reply in the pipe.
    with pytest.raises(OSError, match="Bad file descriptor"):
        child.request("count", [2], lambda *_: os.close(-1))
    assert not child.is_alive()


def test_an_exit_is_explained_by_the_last_line_of_captured_stderr():
    with pytest.raises(ChildExited, match=r"^no room$"):
        ChildProcess(capture_stderr=True).request("sys:exit", ["first line\nno room"])


def test_a_crash_costs_only_the_request_in_flight(remote):
    with pytest.raises(ModelFailed, match=r"stopped before it answered \(signal 9\)"):
        remote.call("crash", signal.SIGKILL)
    assert remote.call("echo", 2) == 2
    os.kill(remote.pid, signal.SIGKILL)
    eventually(lambda: remote.pid is None)
    assert remote.call("echo", 3) == 3


def test_an_interrupted_call_leaves_no_stale_answer(remote, tmp_path):
    def interrupt():
        pid_in(tmp_path / "pid")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    usual = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            remote.call("hang", str(tmp_path / "pid"))
    finally:
        signal.signal(signal.SIGUSR1, usual)
    assert remote.call("echo", 4) == 4


def test_it_starts_on_demand_and_ends_with_its_object():
    remote = remote_stub()
    assert remote.pid is None
    remote.call("echo", 0)
    pid = remote.pid
    del remote
    gc.collect()
    assert not psutil.pid_exists(pid)


def test_it_ends_with_a_killed_parent_even_in_the_middle_of_a_call(tmp_path):
    script = "import sys, support.remote as r; r.remote_stub().call('hang', sys.argv[1])"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "pid"], env=environment) as p:
        try:
            child = pid_in(tmp_path / "pid")
        finally:
            p.kill()
    assert eventually(lambda: has_ended(child))


def test_an_object_that_cannot_be_opened_leaves_no_process():
    remote = remote_stub("ghost")
    with pytest.raises(UnknownModel, match="There is no ghost"):
        remote.call("echo", 0)
    assert remote.pid is None


def test_a_missing_extra_is_named_with_its_command(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(MissingExtra, match=r"The stub needs torch.*pip install '.\[neural\]'"):
        remote_stub(needs=["torch"]).call("echo", 0)
