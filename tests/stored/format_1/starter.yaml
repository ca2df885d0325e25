# A fairaudit config. Paths are relative to this file.
# Check what was assumed:
#   The label is 'hired' (--label).
#   The sensitive columns are 'sex', 'race', 'age' (--sensitive).
#   'age' is grouped at 25, 40 and 60 (--bins).
#   The favorable value of 'hired' is 'yes' (--favorable).

dataset:
  path: "people.csv"
  # missing: ["?", "NA"]  # spellings of an empty cell

# The columns: ["id", "sex", "race", "age", "skill", "years", "degree", "branch", "pay", "chance", "offer", "hired"]
label: "hired"  # the recorded outcome
favorable: ["yes"]  # the good values, of ["no", "yes"]
sensitive: ["sex", "race", "age"]
# The reference group of each attribute. Without one, it is the group with the highest rate.
# privileged: {"sex": "Male", "race": "White", "age": "40 to <60"}
bins: {"age": [25.0, 40.0, 60.0]}

# Steps run in order: drop, drop_missing, keep_rows, binarize, discretize.
# preprocessing:
#   - drop: [a_column_that_leaks_the_outcome]

holdout: {fraction: 0.2}  # real rows that no model or generator sees
seed: 0
use_sensitive: false  # whether models see the sensitive columns
models: [gradient_boosting]  # also logistic_regression, random_forest, decision_tree, mlp

rebalance:
  strategy: target  # also equal or independent
  target: {disparate_impact: 0.8}
  output: out/balanced.csv  # the holdout goes beside it

gate:
  - {metric: disparate_impact, min: 0.8}  # also means at most 1.25
