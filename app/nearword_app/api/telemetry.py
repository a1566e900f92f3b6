"""What the service reports about itself: Prometheus metrics and the log."""

import json
import logging
import threading
from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, datetime

from prometheus_client import Metric, generate_latest
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from nearword.runtime.arrays import Array
from nearword_app.api.tallies import GAUGE, Key, Series, Tallies

LATENCY_BUCKETS = (
    0.0005,
    0.001,
    0.0025,
    0.005,
    0.01,
    0.025,
    0.05,
    0.1,
    0.25,
    0.5,
    1,
    2.5,
    5,
    10,
    30,
)
COUNTER, HISTOGRAM = "counter", "histogram"

log = logging.getLogger("nearword.service")


class Family:
    """One metric, which has a series for each combination of its labels' values."""

    _claiming = threading.Lock()

    def __init__(self, tallies: Tallies, kind: str, name: str, meaning: str, *labels: str) -> None:
        self._tallies, self._key = tallies, (kind, name)
        self._meaning, self._labels = meaning, labels
        self._series: dict[tuple[object, ...], Series] = {}

    def labels(self, *values: object) -> Series:
        if values not in self._series:
            with self._claiming:
                key = (*self._key, *map(str, values))
                self._series.setdefault(values, Series(self._tallies.values_of(key)))
        return self._series[values]

    def remove(self, *values: str) -> None:
        del self._series[values]
        self._tallies.remove(*self._key, *values)

    def observe(self, label: str, seconds: float) -> None:
        """Add to a histogram, whose values are a count for each bucket and then the sum."""
        series = self.labels(label)
        series.inc(at=bisect_left(LATENCY_BUCKETS, seconds))
        series.inc(seconds, at=-1)

    def collected(self, totals: dict[Key, Array]) -> Metric:
        kind, name = self._key
        metric = Metric(name, self._meaning, kind)
        for key in (key for key in totals if key[:2] == self._key):
            labels, values = dict(zip(self._labels, key[2:], strict=True)), totals[key]
            if kind == HISTOGRAM:
                counts = values[:-1].cumsum()
                for bound, count in zip((*LATENCY_BUCKETS, "inf"), counts, strict=True):
                    metric.add_sample(
                        f"{name}_bucket", labels | {"le": floatToGoString(bound)}, count
                    )
                metric.add_sample(f"{name}_count", labels, counts[-1])
                metric.add_sample(f"{name}_sum", labels, values[-1])
            else:
                metric.add_sample(f"{name}_total" if kind == COUNTER else name, labels, values[0])
        return metric


class Metrics(Collector):
    """The service's Prometheus metrics, added up over the workers.

    Every label comes from the server's own routes, models and statuses.
    """

    def __init__(self, tallies: Tallies) -> None:
        self._tallies = tallies
        self._families: list[Family] = []

        def family(kind: str, name: str, meaning: str, *labels: str) -> Family:
            self._families.append(Family(tallies, kind, f"nearword_{name}", meaning, *labels))
            return self._families[-1]

        self.requests = family(COUNTER, "requests", "Requests answered.", "route", "status")
        self.seconds = family(HISTOGRAM, "request_seconds", "Time to answer.", "route")
        self.unknown_words = family(
            COUNTER, "unknown_word_requests", "Requests that held an unknown word.", "route"
        )
        self.queue_depth = family(GAUGE, "queue_depth", "Requests running or waiting.", "lane")
        self.model_version = family(
            GAUGE, "model_version", "Workers serving a version.", "model", "version"
        )
        self.reloads = family(COUNTER, "model_reloads", "New versions switched to.", "model")
        self.reload_failures = family(
            COUNTER, "model_reload_failures", "New versions refused.", "model"
        )
        self.stale = family(
            GAUGE, "model_stale", "Workers that refuse the version now on disk.", "model"
        )

    def collect(self) -> Iterator[Metric]:
        totals = self._tallies.totals()
        return (family.collected(totals) for family in self._families)

    def exposition(self) -> bytes:
        """The metrics in Prometheus's text format."""
        return generate_latest(self)


class LineFormatter(logging.Formatter):
    """Formats a record and its `fields` as one line of text or JSON."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message, fields = super().format(record), getattr(record, "fields", {})
        if self.as_json:
            level = record.levelname.lower()
            return json.dumps({"time": time, "level": level, "message": message, **fields})
        pairs = [f"{name}={value}" for name, value in fields.items() if value is not None]
        return " ".join([time, record.levelname, message, *pairs])


def start_logging(log_format: str) -> None:
    """Send the service's log to stderr, and keep only the errors of the library's."""
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter(log_format == "json"))
    logging.captureWarnings(True)
    logging.root.handlers = [handler]
    library = logging.getLogger("nearword")
    library.handlers, library.propagate = [], True
    # The library's notes are for one person at a terminal, and may quote a request's words.
    library.setLevel(logging.ERROR)
    log.setLevel(logging.INFO)
