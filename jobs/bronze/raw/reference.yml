tables:
  opening_hours:
    description: When each site is open, in full on each change.
    files: reference/opening_hours_{date}.csv
