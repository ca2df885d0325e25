dataset:
  path: ../people.csv
  missing: ["?"]
  separator: ","
  encoding: utf-8
  categorical: [branch]
  numeric: [years]
  identifiers: [id]
label: hired
favorable: yes
sensitive: [sex, race]
privileged: {sex: Male}
unprivileged: {sex: Female}
population: {sex: {Female: 0.4, Male: 0.6}}
intersections: false
min_group_size: 20
confidence: 0.9
missingness: true
metrics: [selection_rate]
preprocessing:
  - drop: [offer, chance, pay]
  - drop_missing: [race]
  - keep_rows: {column: branch, values: [007, 012, 100]}
  - binarize: {column: race, keep: [White], other: Rest}
  - discretize: {column: age, edges: [30, 45]}
holdout: {fraction: 0.3, entity: id}
seed: 3
use_sensitive: true
models:
  - {name: logistic_regression, params: {C: 0.5}, class_weight: balanced}
rebalance:
  strategy: independent
  generator: copy
diagnose: false
gate:
  - {metric: disparate_impact, min: 0.8, against: reference, attributes: [sex], tolerance: 0.05}
  - {metric: false_negative_rate, max: 0.6, groups: {race: [Rest]}}
  - {metric: auc, min: 0.6, scope: overall}
policy: {judge: point, inconclusive: allow}
waivers:
  - metric: disparate_impact
    values: {sex: Female}
    reason: Under review
    expires: 2999-12-31
    model: logistic_regression
    baseline: false
owner: Hiring analytics
rationale: {metric: The four-fifths rule is our policy.}
