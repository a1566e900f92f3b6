"""The HTTP service.

`server` listens, and `workers` runs the application that `app` builds. A request passes through
`middleware` to one of the `routes`, which takes a model from `context` and calls the library on one
of the `executors`.
"""
