"""Finding the tasks, formats and models that a package's files declare."""

import pkgutil
from importlib import import_module
from typing import Any


def declared_in(package: str, variable: str) -> list[Any]:
    """Import every module of a package, and join the lists that they call `variable`.

    So a new task, format or model is a new file, and no other file needs to name it.
    """
    modules = pkgutil.iter_modules(import_module(package).__path__)
    return [
        item
        for module in modules
        for item in getattr(import_module(f"{package}.{module.name}"), variable, ())
    ]
