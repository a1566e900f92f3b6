"""Models that need torch to answer. Each runs in a process of its own; see `remote`."""
