# Every key is optional. Apart from the environments and settings, the values shown are the defaults.
environment: prod
environments: [prod, dev, staging]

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
settings:
  # A payment in any other currency is set aside, because its decimals cannot be guessed.
  currency_decimals: {GBP: 2, USD: 2, EUR: 2, JPY: 0}
  reporting_zone: Europe/London
  # A week of the waiting list is complete once each of these has sent it. `last_week` is optional.
  expected_providers:
    - {code: RAS, first_week: 2026-05-03}
    - {code: RYJ, first_week: 2026-05-03}
  # SNOMED CT: type 1, type 2 and untyped diabetes; and diabetes resolved.
  diabetes_codes: {diagnosed: ["46635009", "44054006", "73211009"], resolved: ["315051004"]}
  # The WHO world standard population, in per cent.
  standard_population: {0-14: 26.15, 15-39: 39.38, 40-64: 26.27, 65+: 8.23}

spark:
  memory: 4g
  threads: 4
