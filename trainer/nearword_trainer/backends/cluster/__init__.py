"""Training on a Dask cluster. docs/scaling.md describes each stage.

Every task reads finished files from the working store, writes new ones under random names, and
returns those names. Only names that reach the client are ever read, so a task that died or ran
twice counts once, and a lost worker costs only the tasks that it was running.
"""

from nearword_trainer.backends.cluster.backend import open_cluster

__all__ = ["open_cluster"]
