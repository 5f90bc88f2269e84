"""pyproject.toml against the imports: a package that comes only with another may one day not come."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.needs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PRODUCT = ("crawler", "storage", "policies")


def canonical(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def declared(*extras):
    groups = [PROJECT["dependencies"], *(PROJECT["optional-dependencies"][extra] for extra in extras)]
    return {canonical(requirement) for group in groups for requirement in group} - {PROJECT["name"]}


def imported(*folders):
    modules = set()
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    ours = {
        *sys.stdlib_module_names,
        *PRODUCT,
        "tests",
        "bench",
        "compression",
    }  # the last is new in Python 3.14
    packages = packages_distributions()
    return {canonical(packages.get(top, [top])[0]) for top in {name.split(".")[0] for name in modules} - ours}


def test_the_product_declares_what_it_imports_and_no_more():
    assert imported(*PRODUCT) | {"aiosqlite"} == declared("postgres", "ray", "mcp", "browser")


def test_the_tests_declare_what_they_import():
    assert imported("tests") - declared("postgres", "ray", "mcp", "browser", "test") == set()
