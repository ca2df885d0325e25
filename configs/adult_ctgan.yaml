# Adult, with every cell filled to the size of the largest by CTGAN.
# It needs the extra (pip install ".[ctgan]"), and trains for 300 epochs.
dataset:
  path: ../sample_data/adult.csv
  missing: ["?"]
label: income
favorable: ">50K"
sensitive: [sex, race]
privileged: {sex: Male, race: White}

preprocessing:
  - drop: [fnlwgt]  # a census sampling weight, which says nothing of the person
  - drop_missing: all
  - binarize: {column: race, keep: [White], other: Non-White}

holdout: {fraction: 0.2}
seed: 0
models: [gradient_boosting, logistic_regression]

rebalance:
  strategy: equal
  generator: ctgan
  output: ../out/adult_ctgan.csv

gate:
  - {metric: disparate_impact, min: 0.8}
