"""Real Dask clusters on loopback, and what their models are compared by."""

import socket

from distributed import LocalCluster


def start_cluster(workers, folder):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        memory_limit=None,
        local_directory=str(folder),
        # Dask would silence pytest's own log handler for as long as the cluster lives.
        silence_logs=False,
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def contents(model):
    """Every stored file's checksum, the settings, and all that was recorded about the corpus."""
    manifest = model.snapshot.manifest
    files = {name: part.files for name, part in manifest.parts.items()}
    return files, manifest.origin.settings, manifest.origin.corpus


def stages(model):
    return model.info().training["cluster"]["stages"]
