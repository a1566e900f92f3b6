"""Real Dask clusters on loopback, and what their models are compared by."""

import socket

from nearword_trainer.backends.cluster.connection import local_cluster


def start_cluster(workers, folder):
    # A quiet cluster would silence pytest's own log handler for as long as it lives.
    return local_cluster(workers, 1, folder, quiet=False)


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
