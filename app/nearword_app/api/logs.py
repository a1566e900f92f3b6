"""The server's log: one line for each event on stderr, as text or JSON."""

import json
import logging
from datetime import UTC, datetime


class LineFormatter(logging.Formatter):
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
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter(log_format == "json"))
    logging.captureWarnings(True)
    logging.root.handlers = [handler]
    ours = logging.getLogger("nearword")
    ours.handlers, ours.propagate = [], True
    # The library's notes are for one person at a terminal, and may quote a request's words.
    ours.setLevel(logging.ERROR)
    logging.getLogger("nearword.service").setLevel(logging.INFO)
