/*
description: One row per city and year that a feed of deaths covers.
grain: [city_id, year]
owner: Urban health researchers
consumer: The city mortality manuscript
disclosure: vital_statistics
counts: [deaths]
rates: [crude_rate, standardised_rate]
exact: [population]
extracts: [block]
block: {scope: SALURBAL, geo: city, geo_id: city_id}
columns:
  deaths: Deaths of residents. Null if there were 1 to 9.
  crude_rate: {description: "All deaths over the population. Null if deaths are.", units: "per 100,000"}
  standardised_rate: {description: "The same, at the ages of the WHO world standard.", units: "per 100,000"}
*/
select city_id, year, city_name, iso2, deaths, population, crude_rate, standardised_rate
from fct_city_mortality
where deaths is not null
