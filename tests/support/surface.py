"""The public functions, classes and methods."""

import inspect

import nearword
import nearword_trainer

INTERNAL = {"nearword.Model", "nearword.Model.opened"}


def callables():
    for package in (nearword, nearword_trainer):
        for name in package.__all__:
            value, path = getattr(package, name), f"{package.__name__}.{name}"
            if callable(value):
                yield path, value
            if inspect.isclass(value):
                for method, function in inspect.getmembers(value, inspect.isfunction):
                    if not method.startswith("_"):
                        yield f"{path}.{method}", function
