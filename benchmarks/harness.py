"""What the benchmarks share: test files, the peers' environment, and timing a whole process."""

import compileall
import os
import platform
import statistics
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from threading import Timer
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "benchmarks" / ".work"
ADULT = ROOT / "sample_data" / "adult.csv"
FAIRAUDIT = str(Path(sys.executable).with_name("fairaudit"))
PEERS = ("aequitas==1.1.0", "aif360==0.6.1", "fairlearn==0.15.0", "imbalanced-learn", "pyarrow")


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    finished: bool = True

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" if self.finished else f"over {self.seconds:.0f} s"


def peer_python() -> str:
    """The peers pin old libraries, so they live in an environment of their own. pip compiles their bytecode."""
    folder = Path(os.environ.get("FAIRAUDIT_PEERS", WORK / "peers"))
    if not (folder / "bin" / "python").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "--quiet", *PEERS], check=True)
    return str(folder / "bin" / "python")


def adult_file(rows: int, suffix: str = ".csv", *, scored: bool = False) -> Path:
    """Adult, resampled to this many rows. A `scored` file also has a score, a decision and an amount."""
    if scored:
        path = WORK / f"adult_{rows}_scored{suffix}"
        return _made(path, "make_adult.py", ADULT, path, rows, "scored")
    path = WORK / f"adult_{rows}{suffix}"
    return _made(path, "make_adult.py", ADULT, path, rows)


def loans_file(rows: int, columns: int) -> Path:
    path = WORK / f"loans_{rows}_{columns}.csv"
    return _made(path, "make_loans.py", path, rows, columns)


def _made(path: Path, maker: str, *arguments: object) -> Path:
    if not path.exists():
        WORK.mkdir(exist_ok=True)
        # In a process of its own, since a child's peak memory starts at its parent's.
        subprocess.run([sys.executable, Path(__file__).with_name(maker), *map(str, arguments)], check=True)
    return path


def time_process(command: list[str], *, repeats: int = 5, limit: float = 60, codes: tuple[int, ...] = (0,)) -> Timing:
    """The median of several runs. A slow command is run once, and stopped at the limit."""
    runs: list[Timing] = []
    while len(runs) < repeats and sum(run.seconds for run in runs) < 15:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        timer = Timer(limit, process.kill)
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        if seconds < limit and process.returncode not in codes:
            raise RuntimeError(f"exit code {process.returncode}: {' '.join(command)}")
        runs.append(Timing(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), seconds < limit))
    return Timing(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[0].finished)


def start(title: str) -> None:
    # pip compiles the peers, and a library without bytecode would be compiled again in every timed process.
    for folder in (ROOT / "fairaudit", sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2, workers=0)
    print(f"{title} ({os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()})\n")


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
