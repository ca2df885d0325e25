"""Times scores, amounts and intervals as whole processes, beside Fairlearn.

Usage: python benchmarks/outcome_speed.py [ROWS]

Aequitas and AIF360 have no figures for raw scores or amounts. A peer that is stopped at its limit gives a lower bound.
"""

import sys

from harness import FAIRAUDIT, adult_file, peer_python, print_table, start, time_process
from measure_speed import AUDIT, PEER_AUDIT


def main(rows=10_000_000):
    start("measure: scores, amounts and intervals")
    large, small = str(adult_file(int(rows), scored=True)), str(adult_file(32_000))
    cases = [
        ("Scores", large, [*AUDIT, "--score", "score"], "fairlearn_scores", 40),
        ("Amounts", large, [*AUDIT[4:], "--numeric-outcome", "pay"], "fairlearn_amounts", 30),
        ("Intervals, against 100 bootstrap rounds", small, AUDIT, "fairlearn_bootstrap", 60),
    ]
    table = []
    for title, path, flags, name, limit in cases:
        ours = time_process([FAIRAUDIT, "measure", path, *flags], repeats=3)
        peer = time_process([peer_python(), PEER_AUDIT, name, path], repeats=1, limit=limit)
        ratio = f"{'' if peer.finished else 'over '}{peer.seconds / ours.seconds:.1f}x"
        table.append([title, str(ours), f"{ours.megabytes:,.0f} MB", str(peer), ratio])
    print_table(["Audit", "fairaudit", "Memory", "Fairlearn", "Fairlearn / ours"], table)


if __name__ == "__main__":
    main(*sys.argv[1:])
