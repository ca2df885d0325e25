# Adult: who earns over $50K, by sex and by race.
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
  strategy: target
  target: {disparate_impact: 0.8}
  generator: trees
  output: ../out/adult_balanced.csv

gate:
  - {metric: disparate_impact, min: 0.8}

rationale:
  metric: Income in 1994 reflects past barriers, so equal selection matters more here than agreement with the label.
  groups: Races other than White are pooled, because most are too small to judge alone.
