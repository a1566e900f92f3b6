"""The public functions, classes and methods."""

import inspect
from importlib import import_module

INTERNAL = {"nearword.Model", "nearword.Model.opened"}
OWN = ("nearword", "nearword_trainer")
# These follow another library's conventions, for their arguments and their errors.
BORROWED = ("nearword.compat", "nearword_trainer.compat", "nearword.sklearn")


def callables(packages=OWN):
    for package in map(import_module, packages):
        for name in package.__all__:
            value, path = getattr(package, name), f"{package.__name__}.{name}"
            if callable(value):
                yield path, value
            if inspect.isclass(value):
                for method, function in inspect.getmembers(value, _is_own_method):
                    if not method.startswith("_"):
                        yield f"{path}.{method}", function


def _is_own_method(member):
    is_method = inspect.isfunction(member) or inspect.ismethod(member)
    return is_method and member.__module__.startswith(OWN)
