dataset: {url: "sqlite:///people.db", query: SELECT * FROM people, sample_rows: 1000, include_synthetic: true}
group_probabilities: {race: {White: p_white, Black: p_black}}
score: risk
threshold: 0.4
higher_is_better: false
numeric_outcome: pay
control: [years]
rebalance:
  cells:
    - {values: {sex: Female}, label: yes, size: 300}
    - {values: {sex: Male}, favorable: false, size: 200}
    - {values: {sex: Other}, favorable_rate: 0.4}
