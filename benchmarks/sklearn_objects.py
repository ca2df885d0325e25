"""Times the scorer, the classifier and the sampler beside their peers, in one process. Usage: [ROWS ...]"""

import sys
import timeit
import warnings

import pandas as pd
from fairlearn.metrics import demographic_parity_ratio
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from harness import adult_file, print_table, start
from imblearn.over_sampling import SMOTENC
from lightgbm import LGBMClassifier

from fairaudit.sklearn import FairClassifier, FairSampler, fairness_scorer

# Past this, the peers of the classifier and the sampler take too long to wait for.
MAX_PEER_ROWS = 100_000


class Decided:
    """A model whose decisions are ready, so that only the scorer is timed."""

    classes_ = (0, 1)

    def __init__(self, decisions):
        self.decisions = decisions

    def predict(self, X):
        return self.decisions


def seconds(work, repeats=1):
    return min(timeit.repeat(work, number=1, repeat=repeats))


def timings(rows):
    X = pd.read_csv(adult_file(rows))
    y = (X.pop("income") == ">50K").astype(int)
    sex = X["sex"]
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    blind, model = X.drop(columns="sex"), LGBMClassifier(verbose=-1)
    decisions = model.fit(blind, y).predict(blind)
    scorer, with_text = fairness_scorer("disparate_impact", sensitive="sex"), X.assign(sex=sex)
    reduction = ExponentiatedGradient(model, DemographicParity(ratio_bound=0.9))
    cells = y * 2 + (sex == "Male")
    pairs = {
        "fairness_scorer": (
            lambda: scorer(Decided(decisions), with_text, y),
            "demographic_parity_ratio",
            lambda: demographic_parity_ratio(y, decisions, sensitive_features=sex),
        ),
        "FairClassifier": (
            lambda: FairClassifier(model, sensitive="sex").fit(X, y),
            "ExponentiatedGradient",
            lambda: reduction.fit(blind, y, sensitive_features=sex),
        ),
        "FairSampler": (
            lambda: FairSampler(model, sensitive="sex").fit_resample(X, y),
            "SMOTENC",
            lambda: SMOTENC("auto").fit_resample(blind, cells),
        ),
    }
    for name, (ours, peer_name, peer) in pairs.items():
        repeats = 5 if name == "fairness_scorer" else 1
        own, beside = seconds(ours, repeats), ["", "", ""]
        if repeats > 1 or rows < MAX_PEER_ROWS:
            theirs = seconds(peer, repeats)
            beside = [peer_name, f"{theirs:.3g} s", f"{theirs / own:.1f}x"]
        yield [name, f"{rows:,}", f"{own:.3g} s", *beside]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    start("fairaudit.sklearn with LightGBM on Adult, resampled")
    sizes = [int(size) for size in sys.argv[1:]] or [1_000, 30_000, 100_000, 1_000_000]
    print_table(["Object", "Rows", "Time", "Peer", "Its time", "Ratio"], [row for n in sizes for row in timings(n)])
