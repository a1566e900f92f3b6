"""An audit as one HTML page."""

import json
import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from nearword.bias.audit.findings import Audit
from nearword.bias.audit.plots import SIGNIFICANT, plots
from nearword.bias.drawing import NEGATIVE, POSITIVE
from nearword.bias.neutral import COMMON_WORDS
from nearword.version import __version__

UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")


def render(audit: Audit) -> str:
    run = [test for test in audit.tests if test.result]
    page = _template().render(
        vars(audit),
        plots=plots(audit),
        tests_run=run,
        significant=[test for test in run if (test.corrected_p or 1) < SIGNIFICANT],
        depleted=[test for test in run if test.is_depleted()],
        replicates=audit.model.parts.get("replicates"),
        settings_json=json.dumps(audit.settings, ensure_ascii=False),
        colours={"positive": POSITIVE, "negative": NEGATIVE},
        threshold=SIGNIFICANT,
        common_words=min(COMMON_WORDS, audit.model.words),
        nearword_version=__version__,
    )
    return UNPRINTABLE.sub("\ufffd", page)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("nearword.bias.audit"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _figure, "p": _p_value, "thousands": "{:,}".format}
    return environment.get_template("report.html")


def _figure(value: float | None, places: int = 3) -> str:
    return "undefined" if value is None else f"{value:z.{places}f}".replace("-", "−")


def _p_value(value: float) -> str:
    return "< 0.0001" if value < 0.0001 else f"{value:.4f}" if value < 0.01 else f"{value:.3f}"
