"""fairaudit uses the cores that it may, and leaves the interpreter's settings as it found them."""

import os
import subprocess
import sys

import pytest
from support.tables import HIRING_FLAGS, applicants

COUNT_THREADS = """
import threading, time
from fairaudit.threads import on_threads, thread_count
used = on_threads(lambda _: (time.sleep(0.05), threading.get_ident())[1], range(16))
print(thread_count(), len(set(used)))
"""
SETTINGS = """
import csv, gc, logging, os
def settings():
    return csv.field_size_limit(), gc.get_threshold(), gc.isenabled(), gc.get_freeze_count(), logging.root.level
before, environment = settings(), dict(os.environ)
"""


def printed_by(program, *arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "POLARS_MAX_THREADS"}
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, env=inherited | variables, capture_output=True, text=True, check=True).stdout


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity")
def test_threads_follow_the_affinity():
    one_core = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert printed_by(one_core + COUNT_THREADS) == "1 1\n"


@pytest.mark.parametrize(("asked", "used"), [(3, 3), (12, 8)])
def test_threads_follow_the_setting_of_polars_up_to_a_limit(asked, used):
    assert printed_by(COUNT_THREADS, POLARS_MAX_THREADS=str(asked)) == f"{used} {used}\n"


@pytest.fixture
def path(tmp_path):
    applicants(300).write_csv(tmp_path / "data.csv")
    return str(tmp_path / "data.csv")


def test_a_function_changes_no_setting(path):
    # Polars sets variables of its own as it loads.
    program = f"import polars, sys{SETTINGS}import fairaudit; fairaudit.measure(sys.argv[1])\n"
    assert printed_by(program + "print(settings() == before, os.environ == environment)", path) == "True True\n"


def test_the_program_exits_in_the_ordinary_way(path):
    at_exit = "import atexit; atexit.register(lambda: print('unchanged:', settings() == before))\n"
    program = f"{SETTINGS}{at_exit}from fairaudit.cli.main import main; main()"
    assert printed_by(program, "measure", path, *HIRING_FLAGS).endswith("unchanged: True\n")
