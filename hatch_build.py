"""A build step: copy plotly.js, which draws the explorer's charts, into the package.

It is 5 MB. The Python package that it comes in is 70 MB, and nearword uses nothing else of it.
"""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SCRIPT = "app/nearword_app/bundled/plotly.min.js"


class BundlePlotly(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        target = Path(self.root, SCRIPT)
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(str(files("plotly") / "package_data" / target.name), target)
        build_data["artifacts"].append(SCRIPT)
