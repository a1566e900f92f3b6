"""Runs a nearword command many times, and makes each run fail in another way.

    fault_injector.py HOW DIRECTORY RESULTS COMMAND...

What each run leaves in DIRECTORY is copied to RESULTS/<n>, and its exit status printed. The runs
are forks of this process, so that Python and the kernels are loaded only once.
"""

import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from importlib import import_module
from pathlib import Path

from nearword.runtime.progress import silent
from nearword_app.cli import terminal

how, _, setting = sys.argv[1].partition("=")
directory, results, command = Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:]
numbers = itertools.count()
CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "shutil.rmtree", "fsync"}


# The progress display has a thread, whose lock a fork could inherit closed.
terminal.shown_progress = lambda: nullcontext(silent)
main = import_module("nearword_app.cli.main").main


def run():
    try:
        main(command)
    except SystemExit as stopped:
        return stopped.code


def record(child):
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    image = results / str(next(numbers))
    shutil.copytree(directory, image) if directory.exists() else image.mkdir()
    print("status", status, flush=True)
    return status


def fork_run(prepare):
    if child := os.fork():
        return child
    prepare()
    return os._exit(run())


def saved_state():
    """A function that puts the directory back as it is now."""
    saved = shutil.copytree(directory, results.with_name("saved"))

    def restore():
        shutil.rmtree(directory, ignore_errors=True)
        shutil.copytree(saved, directory)

    return restore


def at_every_step():
    """SIGKILL before each change to the disk, from the first whose path holds any `setting`."""
    steps_left, armed = None, True

    def on_event(event, arguments):
        nonlocal steps_left, armed
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if not armed or not (writes or event in CHANGES):
            return
        if steps_left is None and setting in str(arguments[0]):
            armed = False
            steps_left = fork_for_each_step()
            armed = True
        if steps_left == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        if steps_left:
            steps_left -= 1

    fsync = os.fsync
    os.fsync = lambda descriptor: (sys.audit("fsync", descriptor), fsync(descriptor))
    if not setting:
        import_module("faiss")
        import_module("nearword.lifecycle.integrity")
        steps_left = fork_for_each_step()
    sys.addaudithook(on_event)
    os._exit(run())


def fork_for_each_step():
    """Returns in each child, with its step. The parent ends when a child has run to the end."""
    restore = saved_state()
    for step in itertools.count():
        if not (child := os.fork()):
            return step
        if record(child) != -signal.SIGKILL:
            os._exit(0)
        restore()
    return None


def at_random():
    """SIGKILL `setting` times. Each run meets whatever the last one left."""
    assert run() == 0
    started = time.perf_counter()
    record(fork_run(os.setsid))
    seconds, chance = time.perf_counter() - started, random.Random(0)
    kills = 0
    while kills < int(setting):
        child = fork_run(os.setsid)
        time.sleep(chance.uniform(0, seconds))
        os.kill(child, signal.SIGKILL)
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
        kills += record(child) == -signal.SIGKILL


def with_growing_room(confine):
    restore = saved_state()
    assert run() == 0
    for room in range(0, 1 << 22, int(setting)):
        restore()
        if record(fork_run(lambda room=room: confine(room))) == 0:
            return


def on_a_full_disk():
    """Needs a mount namespace of its own, in which DIRECTORY's parent becomes a small tmpfs."""
    disk, model = directory.parent, shutil.copytree(directory, results.with_name("model"))
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)
    shutil.copytree(model, directory)

    def fill(room):
        (disk / "filler").write_bytes(b"")
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - room))

    with_growing_room(fill)


def with_small_files():
    with_growing_room(lambda room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))


FAULT_MODES = {
    "steps": at_every_step,
    "random": at_random,
    "tmpfs": on_a_full_disk,
    "rlimit": with_small_files,
}
FAULT_MODES[how]()
