"""The disk cache, and the kernels on other kinds of CPU."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from nearword_trainer.kernels import compiling


@pytest.fixture
def cache_root(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(compiling, "cache_folder", compiling.cache_folder.__wrapped__)
    return tmp_path / "cache"


def multiplier(factor):
    @compiling.kernel
    def multiply(number):
        return number * factor

    return multiply


def test_each_specialisation_is_cached_apart(cache_root):
    assert [multiplier(2)(5), multiplier(3)(5)] == [10, 15]
    again = multiplier(3)
    assert again(5) == 15 and again.stats.cache_hits
    assert len(list(cache_root.rglob("*.nbi"))) == 2


def test_a_change_to_any_kernel_starts_a_new_cache(cache_root, tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "__file__", str(tmp_path / "compiling.py"))
    (tmp_path / "callee.py").write_text("A = 1")
    before = compiling.cache_folder()
    assert compiling.cache_folder() == before
    (tmp_path / "callee.py").write_text("A = 2")
    assert compiling.cache_folder() != before


def test_kernels_work_without_a_writable_cache(cache_root):
    cache_root.write_text("a file, so that no folder can be made here")
    uncached = multiplier(4)
    assert uncached(5) == 20 and uncached.stats.cache_path is None


def test_numbas_own_loader_serves_if_the_shortcut_no_longer_fits(cache_root, monkeypatch):
    assert multiplier(6)(5) == 30
    monkeypatch.setattr(numba.core.runtime, "rtsys", object())
    again = multiplier(6)
    assert again(5) == 30 and again.stats.cache_hits


def test_a_cache_of_another_kind_is_left_alone(cache_root):
    compiled = multiplier(7)
    del compiled._cache
    compiling._load_without_compiler(compiled)
    assert not hasattr(compiled, "_cache")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="The CPUs named are x86-64's")
@pytest.mark.parametrize(("cpu", "lanes"), [("haswell", 8), ("generic", 4)])
def test_a_cpu_given_by_name_gets_its_own_width(cpu, lanes):
    script = "from nearword_trainer.kernels.simd import LANES; print(LANES)"
    environment = {**os.environ, "NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": ""}
    assert int(subprocess.check_output([sys.executable, "-c", script], env=environment)) == lanes


# LLVM splits AVX-512's registers of 16 into whatever this CPU has.
SIXTEEN_LANES = """
import numba
features, numba.config.CPU_FEATURES = numba.config.CPU_FEATURES, "+avx512f"
from nearword_trainer.kernels.simd import LANES
numba.config.CPU_FEATURES = features
assert LANES == 16
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("environment", "prelude"),
    [({"NUMBA_CPU_NAME": "generic"}, ""), ({}, SIXTEEN_LANES)],
    ids=["four lanes", "sixteen lanes"],
)
def test_gradients_are_right_on_another_cpu(environment, prelude, tmp_path):
    tests = Path(__file__).with_name("test_gradients.py")
    script = f"{prelude}\nimport pytest\nraise SystemExit(pytest.main(['-q', {str(tests)!r}]))"
    environment = {**os.environ, **environment, "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_the_rehearsal_leaves_a_default_run_only_reading_and_its_step_to_compile(tmp_path):
    def compiled_by(script):
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        before = set(tmp_path.rglob("*.nbc"))
        subprocess.run([sys.executable, "-c", script], env=environment, cwd=tmp_path, check=True)
        return {path.name.split(".")[0] for path in set(tmp_path.rglob("*.nbc")) - before}

    rehearsal = "from nearword_trainer.pipeline.first_run import rehearse; rehearse('scratch')"
    assert compiled_by(rehearsal) == {"sampling", "copies", "counting", "sparse"}
    texts = "[f'w{n % 97} w{n % 89} w{n % 83}' for n in range(999)]"
    training = f"import nearword_trainer; nearword_trainer.train(texts={texts}, dim=8)"
    assert compiled_by(training) == {"chunks", "word2vec"}
