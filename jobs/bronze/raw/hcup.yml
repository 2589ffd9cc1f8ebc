description: Inpatient stays in the United States (HCUP). Each state's layout is its own, and can change by year.
tables:
  sid_core:
    format: fixed_width
    short_lines: true
    files:
      - pattern: urban/hcup/CA_SID_{date:%Y}_CORE.asc
        columns: [KEY, AGE, FEMALE, YEAR, AMONTH, LOS, DIED, I10_DX1, PSTCO2, HOSPST]
        widths: [15, 3, 2, 4, 2, 5, 2, 7, 5, 2]
      - pattern: urban/hcup/NY_SID_{date:%Y}_CORE.asc
        columns: [AGE, DIED, FEMALE, HOSPST, I10_DX1, KEY, LOS, PSTCO2, YEAR]
        widths: [3, 2, 2, 2, 7, 15, 5, 5, 4]
    optional: [amonth]
    block: {id: us_hcup_sid_core, scope: USA}
