"""The HTTP service.

`server` listens, and `workers` runs the application that `app` builds. A request arrives on one of
the `connections`, and passes through `middleware` to `route.Route.answer`. That reads its `query`
and its body into the `fields` that the library declares, and gives them to one of the `routes`,
which calls the library on one of the `executors`.
"""
