"""Statistics on plain arrays: intervals, tests, correlations, clustering and 2-D maps."""
