"""Back ends, where training runs: in this process, on a torch device or on a Dask cluster."""
