"""gensim, as someone would serve and load it.

python -m benchmarks.serving_peers save MODEL VECTORS
python -m benchmarks.serving_peers serve VECTORS PORT WORKERS
"""

import os
import sys
from typing import Any

from gensim.models import KeyedVectors


def save(model_directory: str, path: str) -> None:
    """With norms, and every array in a file of its own, so that loading maps them all."""
    import nearword

    model = nearword.load(model_directory)
    vectors = KeyedVectors(model.space.dim)
    vectors.add_vectors(model.words(), model.space.vectors)
    vectors.fill_norms()
    vectors.save(path, separately=["vectors", "norms"])


def app() -> Any:
    from fastapi import FastAPI

    api, vectors = FastAPI(), KeyedVectors.load(os.environ["GENSIM_VECTORS"], mmap="r")

    @api.get("/v1/neighbors")
    def neighbors(word: str, k: int = 10) -> dict[str, Any]:
        found = vectors.most_similar(word, topn=k)
        return {"word": word, "neighbors": [{"word": w, "score": score} for w, score in found]}

    @api.get("/health")
    async def health() -> dict[str, int]:
        return {"worker": os.getpid()}

    return api


def serve(path: str, port: str, workers: str) -> None:
    import uvicorn

    os.environ["GENSIM_VECTORS"] = path
    factory = "benchmarks.serving_peers:app"
    # By default uvicorn restarts a worker that takes five seconds to import gensim.
    options: dict[str, Any] = {"log_level": "warning", "timeout_worker_healthcheck": 600}
    uvicorn.run(factory, factory=True, port=int(port), workers=int(workers), **options)


if __name__ == "__main__":
    (save if sys.argv[1] == "save" else serve)(*sys.argv[2:])
