"""What the service reports about itself: Prometheus metrics and the log."""

import json
import logging
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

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
MODEL_VERSION = "nearword_model_version"


log = logging.getLogger("nearword.service")


class Metrics(Collector):
    """The service's Prometheus metrics.

    Every label comes from the server's own routes, models and statuses. Several workers keep their
    values in files in `shared_folder`, which a scrape adds up.
    """

    def __init__(self, shared_folder: str | None = None) -> None:
        registry = CollectorRegistry()
        self._source = MultiProcessCollector(None, shared_folder) if shared_folder else registry

        def counter(name: str, description: str, *labels: str) -> Counter:
            return Counter(name, description, labels, registry=registry)

        def gauge(name: str, description: str, *labels: str) -> Gauge:
            return Gauge(name, description, labels, registry=registry, multiprocess_mode="livesum")

        requests = counter("nearword_requests_total", "Requests answered.", "route", "status")
        seconds = Histogram(
            "nearword_request_seconds",
            "Time to answer.",
            ["route"],
            registry=registry,
            buckets=LATENCY_BUCKETS,
        )
        # Finding a series by its labels costs more than updating it.
        self.requests, self.seconds = cache(requests.labels), cache(seconds.labels)
        self.unknown_words = counter(
            "nearword_unknown_word_requests_total", "Requests that held an unknown word.", "route"
        )
        self.queue_depth = gauge("nearword_queue_depth", "Requests running or waiting.", "lane")
        self.model_version = gauge(MODEL_VERSION, "Workers serving a version.", "model", "version")
        self.reloads = counter("nearword_model_reloads_total", "New versions switched to.", "model")
        self.reload_failures = counter(
            "nearword_model_reload_failures_total", "New versions refused.", "model"
        )
        self.stale = gauge(
            "nearword_model_stale", "Workers that refuse the version now on disk.", "model"
        )

    def collect(self) -> Iterator[Metric]:
        for metric in self._source.collect():
            # A worker cannot delete a series from its file, only set it to zero.
            if metric.name == MODEL_VERSION:
                metric.samples = [sample for sample in metric.samples if sample.value]
            yield metric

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
