dataset: {path: people.xlsx, sheet: 2, columns: [id, sex, age, hired], predictions: offers.csv, key: id}
label: hired
favorable: ">=1"
sensitive: [sex, age]
bins: {age: [25, 60]}
model_file: stored.skops
prediction: [offer, second_offer]
prediction_favorable: yes
strata: branch
weight: survey_weight
holdout: {path: later.csv}
models: [gradient_boosting, {name: mlp, class_weight: {0: 1, 1: 2}}]
rebalance:
  strategy: target
  generator: {name: ctgan, params: {epochs: 5}}
  target:
    disparate_impact: 0.9
    equal_opportunity_difference: 0.1
    equalized_odds_difference: 0.2
    intersections: true
    against: reference
  max_growth: 3
  balance_classes: true
  size: 500
  smoothing: 0.1
  output: out/balanced.csv
  holdout_output: out/held.csv
compare:
  remedies: [pre, group_thresholds]
  time_limit: 60
  max_rows: 5000
  allow_attribute: true
  save_model: out/fair.skops
  save_predictions: out/decisions.csv
explain: {rows: [1, 2], rows_output: out/rows.csv, review_output: out/review.csv, review_size: 10}
gate:
  - {metric: disparate_impact, min: 0.8, intersections: true}
  - {metric: equal_opportunity_difference, max: 0.1}
baseline: last.json
tolerance: 0.01
suppress_below: 10
rationale: One reason for everything.
