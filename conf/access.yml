# Who may read what. Add the users, groups or principals of each role, then run `terrace grants`.
analyst:
  reads: [reporting, published]
finance:
  reads: [finance_monthly_revenue]
researcher:
  reads: [published/secondary_use]
