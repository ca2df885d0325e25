"""What is imported, and what is shipped."""

import zipfile
from email import message_from_bytes

import pytest
from support.tables import GERMAN, HIRING_FLAGS, ROOT, applicants

HEAVY = {"pandas", "scipy", "sklearn", "torch"}


def imported(done):
    """The top-level packages in the log of `python -X importtime`."""
    lines = [line for line in done.err.splitlines() if line.startswith("import time:")]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("measure",), 0),
        (("measure", *HIRING_FLAGS, "--prediction", "guess", "--json", "-"), 0),
        (("gate", *HIRING_FLAGS, "--sensitive", "race", "--min-di", "0.8"), 1),
    ],
)
def test_auditing_a_file_imports_no_heavy_library(python, write, arguments, code):
    frame = applicants()
    path = write(frame.with_columns(guess=frame["hired"].reverse()).write_csv())
    done = python("-X", "importtime", "-m", "fairaudit", *arguments, path)
    assert done.code == code
    assert "polars" in imported(done)
    assert not imported(done) & HEAVY


@pytest.mark.parametrize("arguments", [("--help",), ("rebalance", "--help"), ("--version",)])
def test_help_imports_no_data_library(python, arguments):
    done = python("-X", "importtime", "-m", "fairaudit", *arguments)
    assert (done.code, "fairaudit" in done.out) == (0, True)
    assert not imported(done) & (HEAVY | {"numpy", "polars", "pyarrow", "narwhals"})


@pytest.fixture(scope="module")
def unpacked_wheel(tmp_path_factory):
    builders = pytest.importorskip("hatchling.builders.wheel")
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = builders.WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_runs_from_another_folder(python, unpacked_wheel):
    (info,) = unpacked_wheel.glob("*.dist-info")
    script = (
        "import sys, fairaudit; from importlib.metadata import Distribution;"
        "print(fairaudit.__file__, file=sys.stderr);"
        f"Distribution.at({str(info)!r}).entry_points['fairaudit'].load()()"
    )
    done = python("-c", script, "measure", GERMAN, "--json", "-", PYTHONPATH=str(unpacked_wheel))
    assert str(unpacked_wheel) in done.err
    assert (done.code, done.report["audit"]["rows"]["used"]) == (0, 1000)


def test_the_wheel_holds_every_file_of_the_package(unpacked_wheel):
    def files(root):
        paths = (path for path in (root / "fairaudit").rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(root).as_posix() for path in paths}

    assert files(unpacked_wheel) == files(ROOT)
    assert "fairaudit/py.typed" in files(unpacked_wheel)


def test_ctgan_and_torch_are_not_in_the_default_install(unpacked_wheel):
    (metadata,) = unpacked_wheel.glob("*.dist-info/METADATA")
    required = message_from_bytes(metadata.read_bytes()).get_all("Requires-Dist")
    heavy = [line for line in required if line.startswith(("ctgan", "torch"))]
    assert heavy
    assert all("extra ==" in line for line in heavy)
