"""Loan applications with every awkward kind of column, and the means to compare a model with one fitted by hand."""

import numpy as np
import pandas as pd

from fairaudit.models import evaluation

ROLES = {"label": "paid", "favorable": "Yes", "sensitive": "sex"}


def loans(rows=600, seed=0):
    """`serial` differs only below single precision. By code point `Yes` sorts before `no`; by letter, after."""
    rng = np.random.default_rng(seed)
    sex, skill = rng.choice(["F", "M"], rows, p=[0.35, 0.65]), rng.normal(size=rows)
    frame = pd.DataFrame(
        {
            "income": np.exp(10 + skill / 2 + (sex == "M") / 4),
            "serial": 1 + (skill + rng.normal(size=rows)) * 1e-10,
            "sex": sex,
            "debt": 2**25 + rng.integers(0, 40, rows),
            "owner": rng.random(rows) < 0.4,
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 10**7, rows), unit="s"),
            "branch": pd.Categorical(rng.choice([30, 4, 100], rows), [100, 4, 30, 7]),
            "job": rng.choice(np.array(["clerk", "Clerk ", "nurse", "smith", None]), rows),
            "years": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, 30, rows)),
        }
    )
    merit = skill + frame["owner"] + (frame["job"] == "Clerk ") + (frame["branch"] == 4) + rng.normal(size=rows)
    return frame.assign(paid=np.where(merit > 0.8, "Yes", "no")).set_axis(rng.permutation(rows) + 10)


def recorded_scores(monkeypatch):
    """A list that gets the holdout's scores under each model that is trained from now on."""
    scores, evaluate = [], evaluation.Observations

    def recording(**fields):
        scores.append(fields["score"])
        return evaluate(**fields)

    monkeypatch.setattr(evaluation, "Observations", recording)
    return scores


def scores_by_hand(estimator, training, holdout, favorable="Yes", **fitting):
    columns = [name for name in training.columns if name not in ("sex", "paid", "_synthetic", "_weight")]
    estimator.fit(training[columns], training["paid"], **fitting)
    return estimator.predict_proba(holdout[columns])[:, list(estimator.classes_).index(favorable)].astype(float)


def assert_among(expected, scores):
    """Scores are rounded to 12 places, and must otherwise be equal."""
    differences = [np.abs(each - expected).max() for each in scores if len(each) == len(expected)]
    assert min(differences) < 1e-11, differences
