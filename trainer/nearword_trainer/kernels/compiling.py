"""How kernels are compiled, and where the machine code is kept between runs."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.compiler import Compiler

OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It may close over plain numbers, and nothing else."""
    # Each specialisation gets its own cache file and symbol, or two processes could mix them up.
    constants = [f"_{cell.cell_contents}" for cell in function.__closure__ or ()]
    function.__qualname__ += "".join(constants)
    compiled = numba.njit(**OPTIONS)(function)
    if folder := cache_folder():
        # numba reads its one global setting here; other libraries' kernels keep their own folder.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled.enable_caching()
        finally:
            numba.config.CACHE_DIR = theirs
        _load_without_compiler(compiled)
    return compiled


def _load_without_compiler(compiled: Any) -> None:
    """Have a kernel's disk cache load machine code without preparing to compile any.

    numba's own loader first imports all that it can compile, scipy.linalg included, which takes
    longer than reading millions of tokens. If a kernel is not found, the compiler does that itself.
    The shortcut uses numba's private names, so wherever it fails, numba's loader takes over.
    """
    try:
        disk = compiled._cache
        usual = disk.load_overload
    except AttributeError:
        return

    def load(*args: Any, **kwargs: Any) -> Any:
        try:
            from numba.core.runtime import rtsys

            _, target_context = args
            rtsys.initialize(target_context)
            return disk._load_overload(*args, **kwargs)
        except Exception:
            return usual(*args, **kwargs)

    disk.load_overload = load


class _PieceCompiler(Compiler):  # type: ignore[misc]
    """Leaves a piece to be optimised and turned into machine code with the kernel that holds it.

    numba would do both for each piece alone too. If its private name changes, it does so again.
    """

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        library = self.state.targetctx.codegen().create_library(function.__qualname__)

        def skip_machine_code() -> None:
            for defined in library.get_defined_functions():
                if defined.linkage.name == "external":
                    defined.linkage = "available_externally"

        library._optimize_final_module, self.state.library = skip_machine_code, library
        return super().compile_extra(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a piece of a kernel. It counts no references, so it cannot make or return arrays."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(**OPTIONS, **options, pipeline_class=_PieceCompiler)(function)


@cache
def cache_folder() -> Path | None:
    """The folder for compiled kernels, or None if it cannot be written.

    It is named after every kernel's source, since numba misses a change in a callee's file.
    """
    sources = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        sources.update(path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("nearword")
    folder = Path(root, f"kernels-{sources.hexdigest()[:16]}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
