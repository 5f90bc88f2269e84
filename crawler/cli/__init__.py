"""The `forage` command: a thin layer over the Python API."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import NoReturn

import click

from crawler import ForageError, UsageError
from crawler.cli import answering, asking, crawling, inspecting, tools
from crawler.cli.help import examples
from crawler.cli.terminal import INTERRUPTED, complain
from crawler.config.garbage import seldom_collected
from crawler.config.options import VERSION


@click.group(
    commands=[*crawling.COMMANDS, *inspecting.COMMANDS, asking.ask, *answering.COMMANDS, *tools.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples(
        "forage demo",
        'forage crawl "How do I undo a commit?" git-scm.com/docs --db git.db',
        "forage export git.db -o report.html",
    ),
)
@click.version_option(VERSION, message="forage %(version)s")
def forage() -> None:
    """Crawl toward the answer to a question, and keep only the passages that bear on it.

    DB is a file or a postgresql:// URL. Results go to stdout, progress to stderr.
    """


@forage.result_callback()
def _flush(_: object) -> None:
    sys.stdout.flush()  # here a closed pipe or a full disk is still ours to report


def main(program: str = "forage") -> NoReturn:
    """Run the command line. `program` is how the user calls it, for help and hints."""
    _prepare_streams()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our products are small, and idle threads spin
    atexit.register(gc.freeze)  # or Python would walk every object once more, only to exit
    _stop_gently_on_signals()
    try:
        with seldom_collected():
            status = forage.main(
                prog_name=program, complete_var=tools.COMPLETE_VARIABLE, standalone_mode=False
            )
        sys.exit(status)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        complain(error.format_message(), f"See {context.command_path} --help" if context else "")
        sys.exit(error.exit_code)
    except ForageError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        complain(str(error))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would fail on stdout once more as it exits
        sys.exit(1)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(INTERRUPTED)


def _stop_gently_on_signals() -> None:
    """Make SIGTERM and SIGHUP act as Ctrl-C does, unless `nohup` has asked for SIGHUP to be ignored."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _hang_up)


def _hang_up(*_: object) -> NoReturn:
    """Stop as on Ctrl-C. A terminal that has closed fails every write, so what is left goes nowhere."""
    for stream in (1, 2):
        try:
            os.write(stream, b"")
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the shell and the system may each send one
    raise KeyboardInterrupt


def _prepare_streams() -> None:
    """Write UTF-8 to files and pipes whatever the locale, and to a terminal what it can show."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        if sys.stdout.isatty():
            sys.stdout.reconfigure(errors="replace")
        else:
            sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
