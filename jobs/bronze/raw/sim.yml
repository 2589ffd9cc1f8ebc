description: Brazil's deaths (SIM), one file a year.
tables:
  deaths:
    files: urban/sim/DO{date:%Y}.csv
    delimiter: ";"
    encoding: latin-1
    block: {id: br_sim_deaths, scope: SALURBAL}
