"""The HTTP service.

`server` listens, and `workers` runs the application that `app` builds. A request arrives on one of
the `connections`, and passes through `middleware` and the check of its `parameters` to one of the
`routes`, which takes a model from `context` and calls the library on one of the `executors`.
"""
