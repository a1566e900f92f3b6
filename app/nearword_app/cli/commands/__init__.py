"""Every module here has a Typer called `commands`, and is found by `cli.main`."""
