"""The command line (`cli`), the HTTP service (`api`) and the explorer that it serves (`web`)."""
