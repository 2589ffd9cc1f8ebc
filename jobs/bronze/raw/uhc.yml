tables:
  boundaries:
    description: One row per municipality or county in a study city.
    files: urban/uhc/boundaries*.csv
    block: {id: uhc_boundaries}
  population:
    description: Mid-year population, one file for each country.
    files: urban/uhc/population_*.csv
    block: {id: uhc_population_by_country}
    codebook:
      iso2: The country's two-letter code.
      year: The calendar year.
      pop_0_14: {description: People aged 0 to 14., units: people}
      pop_15_39: {description: People aged 15 to 39., units: people}
      pop_40_64: {description: People aged 40 to 64., units: people}
      pop_65_plus: {description: People aged 65 or more., units: people}
