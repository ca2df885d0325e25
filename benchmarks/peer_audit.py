"""One audit of sex, race and both, as each peer's user would write it. Usage: peer_audit.py NAME FILE

Every peer reads only the columns it needs.
"""

import sys

NAME, PATH = sys.argv[1:]


def read(*more):
    import pandas as pd

    columns = ["sex", "race", "income", *more]
    table = pd.read_parquet(PATH, columns=columns) if PATH.endswith(".parquet") else pd.read_csv(PATH, usecols=columns)
    table["good"] = (table.pop("income") == ">50K").astype(int)
    return table


def polars():
    import polars as pl

    scan = pl.scan_parquet if PATH.endswith(".parquet") else pl.scan_csv
    print(scan(PATH).group_by("sex", "race", "income").len().collect(engine="streaming").rows())


def duckdb():
    import duckdb

    print(duckdb.read_csv(PATH).aggregate("sex, race, income, count(*)").fetchall())


def aequitas():
    from aequitas.bias import Bias
    from aequitas.group import Group

    table = read().rename(columns={"good": "label_value"})
    table = table.assign(score=table["label_value"], both=table["sex"] + " " + table["race"])
    counts, _ = Group().get_crosstabs(table, attr_cols=["sex", "race", "both"])
    references = {"sex": "Male", "race": "White", "both": "Male White"}
    print(Bias().get_disparity_predefined_groups(counts, table, references, check_significance=False))


def aif360():
    from aif360.datasets import BinaryLabelDataset
    from aif360.metrics import BinaryLabelDatasetMetric

    table = read()
    references = {}
    for column, privileged in (("sex", "Male"), ("race", "White")):
        table[column], levels = table[column].factorize()
        references[column] = levels.get_loc(privileged)
    data = BinaryLabelDataset(df=table, label_names=["good"], protected_attribute_names=["sex", "race"])
    for columns in (["sex"], ["race"], ["sex", "race"]):
        for group in table[columns].drop_duplicates().to_dict("records"):
            if group != (reference := {column: references[column] for column in columns}):
                metric = BinaryLabelDatasetMetric(data, [group], [reference])
                print(metric.disparate_impact(), metric.statistical_parity_difference())


def fairlearn(**bootstrap):
    from fairlearn.metrics import MetricFrame, count, selection_rate

    table = read()
    for columns in (["sex"], ["race"], ["sex", "race"]):
        frame = MetricFrame(
            metrics={"count": count, "rate": selection_rate},
            y_true=table["good"],
            y_pred=table["good"],
            sensitive_features=table[columns],
            **bootstrap,
        )
        print(frame.by_group, frame.ratio(), frame.difference())


def fairlearn_bootstrap():
    fairlearn(n_boot=100, ci_quantiles=[0.025, 0.975], random_state=0)


def fairlearn_by_group(table, metrics, truth, prediction):
    from fairlearn.metrics import MetricFrame

    for columns in (["sex"], ["race"], ["sex", "race"]):
        frame = MetricFrame(
            metrics=metrics, y_true=table[truth], y_pred=table[prediction], sensitive_features=table[columns]
        )
        print(frame.by_group)


def fairlearn_scores():
    from sklearn.metrics import brier_score_loss, roc_auc_score

    fairlearn_by_group(read("score"), {"auc": roc_auc_score, "brier": brier_score_loss}, "good", "score")


def fairlearn_amounts():
    from fairlearn.metrics import mean_prediction

    fairlearn_by_group(read("pay"), {"mean": mean_prediction, "median": lambda _, pay: pay.median()}, "pay", "pay")


globals()[NAME]()
