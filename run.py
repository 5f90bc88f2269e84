#!/usr/bin/env python3
"""The `forage` command, straight from a checkout, and `python run.py test` for the tests.

If this Python lacks a package that is needed, everything is installed into .venv and run there.
"""

import importlib
import importlib.metadata
import importlib.util
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
VENV_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Stands while pip runs, so that an interrupted set-up is taken up again.
UNFINISHED = VENV / "set-up-unfinished"


def main():
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Forage needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    testing = sys.argv[1:2] == ["test"]
    try:
        prepare(["test"] if testing else ["browser"] if asks_to_render(sys.argv[1:]) else [])
    except KeyboardInterrupt:
        say("Set-up was interrupted. The same command goes on with it.")
        sys.exit(130)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Set-up failed: {error}\nRun the same command to try again, or delete {VENV} first.")
    if testing:
        os.chdir(ROOT)
        become([sys.executable, "-m", "pytest", *sys.argv[2:]])
    importlib.import_module("crawler.cli").main("python run.py")


def asks_to_render(arguments):
    """Tell whether the command names a browser, or gives `--render` another value than `never`."""
    return bool(re.search(r"(?:^|\0)--(?:browser|render(?![=\0]never))[=\0]", "\0".join(arguments)))


def prepare(extras):
    """Return only in a Python that has every package needed."""
    in_venv = Path(sys.prefix).resolve() == VENV.resolve()
    if all(map(is_installed, needed(extras))) and not (in_venv and UNFINISHED.exists()):
        return
    if in_venv:
        install(extras)
        return
    if not (VENV_PYTHON.exists() and (VENV / "pyvenv.cfg").exists()):
        say(f"Making a Python environment for Forage in {VENV}")
        venv.create(VENV, symlinks=os.name != "nt")
    become([str(VENV_PYTHON), str(ROOT / "run.py"), *sys.argv[1:]])


def needed(extras):
    """The names of the packages that the project requires, with these extras."""
    import tomllib  # new in Python 3.11, so only after the version check

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    names = set()
    requirements = project["dependencies"] + [f"{project['name']}[{extra}]" for extra in extras]
    while requirements:
        requirement = requirements.pop()
        below = re.search(r"python_version < '3\.(\d+)'", requirement)
        if below and sys.version_info.minor >= int(below[1]):
            continue
        name, wanted = re.match(r"([\w.-]+)(?:\[(.*?)\])?", requirement).groups()
        if name == project["name"] and wanted:
            for extra in wanted.split(","):
                requirements += project["optional-dependencies"][extra]
        else:
            names.add(name)
    return names


def is_installed(name):
    return any(importlib.metadata.distributions(name=name))


def install(extras):
    say(f"Installing Forage and the packages it needs into {VENV}. This takes a minute or two, once.")
    lacks_pip = UNFINISHED.exists() or not is_installed("pip")
    UNFINISHED.touch()
    if lacks_pip:
        if not importlib.util.find_spec("ensurepip"):
            sys.exit("This Python cannot install packages. On Debian or Ubuntu: apt install python3-venv")
        subprocess.run([sys.executable, "-m", "ensurepip"], stdout=subprocess.DEVNULL, check=True)
    project = f".[{','.join(extras)}]" if extras else "."
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--editable", project], cwd=ROOT, stdout=sys.stderr, check=True)
    UNFINISHED.unlink()
    importlib.invalidate_caches()


def become(command):
    """Hand this process over to a command, so that signals and the exit status are its own."""
    if os.name == "nt":  # there, exec returns to the shell before the command ends
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def say(text):
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
