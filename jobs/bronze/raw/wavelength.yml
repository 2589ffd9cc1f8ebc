description: A podcast service's app and billing system.
domain: subscriptions
tables:
  listens:
    description: New events. The app resends some, and some come days late.
    files: wavelength/listens_{date}.jsonl
  shows:
    files: wavelength/shows_{date}.csv
  episodes:
    files: wavelength/episodes_{date}.csv
  subscriptions:
    description: Every subscription as at 00:00. A deleted one is simply missing.
    files: wavelength/subscriptions_{date}.csv
  payments:
    description: New and changed payments.
    files: wavelength/payments_{date}.csv
