# Every key is optional. The values shown are the defaults.
environment: prod
environments: [prod, dev]

locations:
  landing: landing
  warehouse: warehouse
  extracts: extracts

# One entry for each domain that differs from the default.
schedules:
  default:
    schedule: "@daily"
    retries: 2
    timeout_minutes: 120
    pool: default_pool

# A job takes a setting as a parameter (PySpark) or as :name (SQL).
settings: {}

spark:
  memory: 4g
  threads: 4
