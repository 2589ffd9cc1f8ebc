description: Mexico's deaths (INEGI), one file for each year of registration.
tables:
  deaths:
    files: urban/inegi/defunciones_{date:%Y}.csv
    block: {id: mx_inegi_deaths, scope: SALURBAL}
