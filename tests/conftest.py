"""The settings and fixtures that tests share. Plain functions are in `support`."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings
from support.tables import applicants
from typer.testing import CliRunner

from fairaudit.cli.app import build_app

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


# On a busy machine, OpenMP's threads spin on one another and make a tiny model take many seconds.
os.environ.setdefault("OMP_NUM_THREADS", "1")


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not strict JSON"))


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """Makes the test's own folder the working one."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(empty_folder, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.delenv("FAIRAUDIT_DEBUG", raising=False)

    def run(*arguments):
        result = CliRunner().invoke(build_app(), [str(argument) for argument in arguments], catch_exceptions=False)
        # A crash exits 2 as bad input does, so it would otherwise pass for a proper refusal.
        assert "crashed" not in result.stderr
        return Finished(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def python(tmp_path):
    """Runs a new interpreter, in an empty folder."""

    def run(*arguments, stdin=None, **environment):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONWARNINGS": "error::FutureWarning"} | environment,
        )
        return Finished(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes exactly as given, and returns the path."""

    def run(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return run


@pytest.fixture
def applicants_csv(tmp_path):
    path = tmp_path / "applicants.csv"
    applicants().write_csv(path)
    return path
