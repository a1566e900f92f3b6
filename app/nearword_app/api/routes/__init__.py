"""The routes, by subject. Each parses a request, calls the library and returns its answer."""

from nearword_app.api.routes import (
    bias,
    classifiers,
    contextual,
    groups,
    language,
    neighbors,
    openai,
    pages,
    queries,
    status,
    studies,
)

# Each has a `router`. /docs lists them in this order.
ROUTE_MODULES = [
    neighbors,
    queries,
    bias,
    studies,
    groups,
    classifiers,
    contextual,
    language,
    openai,
    status,
    pages,
]
