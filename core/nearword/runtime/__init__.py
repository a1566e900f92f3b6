"""What every layer uses: errors, progress reports, the machine's cores and child processes."""
