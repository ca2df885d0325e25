"""Times `fairaudit measure` as a whole process, beside its peers and a bare count: DuckDB's for CSV, else Polars'.

Usage: python benchmarks/measure_speed.py [ROWS[.parquet] ...]
"""

import sys
from pathlib import Path

from harness import FAIRAUDIT, adult_file, peer_python, print_table, start, time_process

AUDIT = ["--label", "income", "--favorable", ">50K", "--privileged", "sex=Male", "--privileged", "race=White"]
PEER_AUDIT = str(Path(__file__).with_name("peer_audit.py"))
MAX_FOR_PEERS = 10_000_000  # They hold every row in memory.
PEERS = {"Aequitas": "aequitas", "AIF360": "aif360", "Fairlearn": "fairlearn"}


def main(sizes):
    start("measure: sex, race and both")
    rows = []
    for size in sizes:
        path = str(adult_file(int(Path(size).stem), Path(size).suffix or ".csv"))
        engine = "duckdb" if path.endswith(".csv") else "polars"
        floor = time_process([sys.executable, PEER_AUDIT, engine, path], repeats=9)
        ours = time_process([FAIRAUDIT, "measure", path, *AUDIT], repeats=9)
        row = [Path(path).name, str(ours), f"{ours.megabytes:,.0f} MB", str(floor), *[""] * (len(PEERS) + 1)]
        if int(Path(size).stem) <= MAX_FOR_PEERS:
            commands = ([peer_python(), PEER_AUDIT, name, path] for name in PEERS.values())
            peers = [time_process(command, repeats=3, limit=30) for command in commands]
            row[4:] = [*map(str, peers), f"{min(peer.seconds for peer in peers) / ours.seconds:.1f}x"]
        rows.append([*row, f"{ours.seconds / floor.seconds:.2f}x"])
    print_table(["File", "fairaudit", "Memory", "Bare count", *PEERS, "Fastest peer / ours", "Ours / bare"], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["32000", "10000000", "10000000.parquet", "100000000", "100000000.parquet"])
