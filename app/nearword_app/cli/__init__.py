"""The command line: `main` runs one of the `commands`, which share the other modules here."""
