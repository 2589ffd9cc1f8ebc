# Every key is optional. Apart from the settings, the values shown are the defaults.
environment: prod
environments: [prod, dev]

locations:
  landing: landing
  warehouse: warehouse

# One entry for each domain that differs from the default.
schedules:
  default:
    schedule: "@daily"
    retries: 2
    timeout_minutes: 120
    pool: default_pool

# A job takes a setting as a parameter (PySpark) or as :name (SQL).
settings:
  # A payment in any other currency is set aside, because its decimals cannot be guessed.
  currency_decimals: {GBP: 2, USD: 2, EUR: 2, JPY: 0}
  reporting_zone: Europe/London

spark:
  memory: 4g
  threads: 4
