"""Prometheus metrics. Every label comes from the server's own routes, models and statuses."""

from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
MODEL_VERSION = "nearword_model_version"


class Metrics(Collector):
    """Several workers keep their values in files in `shared_folder`, which a scrape adds up."""

    def __init__(self, shared_folder: str | None = None) -> None:
        own = CollectorRegistry()
        self._source = MultiProcessCollector(None, shared_folder) if shared_folder else own

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, registry=own)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, registry=own, multiprocess_mode="livesum")

        requests = counter("nearword_requests_total", "Requests answered.", "route", "status")
        seconds = Histogram(
            "nearword_request_seconds", "Time to answer.", ["route"], registry=own, buckets=SECONDS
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
        return generate_latest(self)
