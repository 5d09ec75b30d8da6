"""Finding methods by name."""

import pkgutil
from dataclasses import fields, replace
from functools import cache
from importlib import import_module
from typing import Any

from coevo.data import Alignment, Profiles
from coevo.errors import InputError, some
from coevo.methods.base import Method

FAMILIES: dict[type, str] = {Alignment: "sites", Profiles: "profiles"}
DEFAULTS: dict[type, str] = {Alignment: "mip", Profiles: "pearson"}


@cache
def methods_for(data_type: type) -> dict[str, type[Method[Any]]]:
    package = import_module(f"coevo.methods.{FAMILIES[data_type]}")
    found = {}
    for entry in pkgutil.iter_modules(package.__path__):
        for item in vars(import_module(f"{package.__name__}.{entry.name}")).values():
            if isinstance(item, type) and issubclass(item, Method) and "name" in vars(item):
                found[item.name] = item
    return dict(sorted(found.items()))


def choose_method(data_type: type, method: Any, options: dict[str, Any]) -> Method[Any]:
    """The method with these options, from its name, class or instance, or None for the default."""
    family = FAMILIES[data_type]
    if method is None:
        method = DEFAULTS[data_type]
    if not (
        isinstance(method, Method) or (isinstance(method, type) and issubclass(method, Method))
    ):
        known = methods_for(data_type)
        if str(method).lower() not in known:
            raise InputError(
                f"unknown method {method!r} for {family}; choose from {', '.join(known)}"
            )
        method = known[method.lower()]
    if method.takes is not data_type:
        raise InputError(f"method {method.name!r} does not score {family}")
    names = [declared.name for declared in fields(method)]
    if unknown := [name for name in options if name not in names]:
        raise InputError(
            f"method {method.name!r} has no option {some(unknown)}; "
            f"its options are: {', '.join(names) or 'none'}"
        )
    chosen: Method[Any] = (
        method(**options) if isinstance(method, type) else replace(method, **options)
    )
    return chosen
