"""Forage: crawl toward the answer to a question, and keep only the passages that bear on it.

`__init__.pyi` lists the public names. Each is imported on first use, so that importing the package
costs next to nothing.
"""

import ast
from importlib import import_module
from pathlib import Path

_STUB = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
_HOMES = {name.name: statement.module for statement in _STUB.body for name in statement.names}
__all__ = sorted(_HOMES)


def __getattr__(name):
    if name not in _HOMES:
        raise AttributeError(f"module 'crawler' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__():
    return __all__
