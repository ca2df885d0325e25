dataset: {spark: {master: "local[2]", format: parquet}, table: applicants}
sensitive: [sex, race]
stages: [screened, offered]
count: people
preset: nyc-ll144
ll144:
  audit_date: 2026-05-04
  auditor: A. Uditor
  data_source: Applicants in 2025
  in_use_since: 2024-01-02
  small_category_justification: Under 2% of applicants
