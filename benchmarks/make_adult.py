"""Usage: make_adult.py SOURCE TARGET ROWS [scored]"""

import sys

import numpy as np
import polars as pl

source, target, rows, *scored = sys.argv[1:]
# Past ten million rows, that many are written again and again.
repeats = max(int(rows) // 10_000_000, 1)
table = pl.read_csv(source).sample(int(rows) // repeats, with_replacement=True, seed=0)
if scored:
    rng = np.random.default_rng(0)
    is_good = (table["income"] == ">50K").to_numpy()
    score = 1 / (1 + np.exp(2 - 2.5 * is_good - rng.normal(0, 1.3, len(table))))
    table = table.with_columns(
        score=score.round(8),
        decision=pl.Series(score >= 0.5).replace_strict({True: ">50K", False: "<=50K"}),
        pay=np.exp(10.3 + 0.6 * is_good + rng.normal(0, 0.4, len(table))).round(2),
    )
whole = pl.concat([table.lazy()] * repeats)
(whole.sink_parquet if target.endswith(".parquet") else whole.sink_csv)(target)
