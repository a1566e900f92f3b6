"""Every module here has a `router`, and is found by `api.app`."""
