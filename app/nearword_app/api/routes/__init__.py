"""The routes, by subject.

Each adds to an operation its path, examples and executor, and any limit on a product of arguments.
"""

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
ROUTES = [route for module in ROUTE_MODULES for route in module.router.routes]
