"""What this process has to work with: cores, and optional dependencies."""

import math
import os
from importlib.util import find_spec
from pathlib import Path

from nearword.runtime.errors import MissingExtra

CGROUP = Path("/sys/fs/cgroup")
EXTRA_OF = {
    "numba": "train",
    **dict.fromkeys(["conllu", "lxml", "mammoth", "pypdfium2"], "train"),
    **dict.fromkeys(["pysubs2", "striprtf", "w3lib"], "train"),
    "pyarrow": "parquet",
    "matplotlib": "figures",
    "torch": "neural",
    "transformers": "neural",
    "distributed": "cluster",
    "pandas": "notebook",
    "sklearn": "notebook",
    "movie_reviews": "demo",
}


def usable_cores(cgroup: Path = CGROUP) -> int:
    """The number of cores in the CPU affinity, capped by a container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(allowed or 1, _quota(cgroup) or allowed or 1))


def _quota(cgroup: Path) -> int | None:
    version_2, version_1 = ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]
    for names in (version_2, version_1):
        try:
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
        except (OSError, ValueError):
            continue
        return None if quota in ("max", "-1") else math.ceil(int(quota) / int(period))
    return None


def require(module: str, purpose: str) -> None:
    """Raise `MissingExtra`, with the command that installs it, unless `module` is installed."""
    if find_spec(module) is None:
        extra, quote = EXTRA_OF[module], '"' if os.name == "nt" else "'"  # cmd.exe keeps a '.
        raise MissingExtra(
            f"{purpose} needs {module}, which is not installed. "
            f"In nearword's source folder, run: pip install {quote}.[{extra}]{quote}"
        )
