/*
description: One row per city, year and age group. A count is 0 where a feed covers the year, and null where none does.
grain: [city_id, year, age_group]
columns:
  year: The calendar year.
  population: Mid-year population. Null if any of the city's areas lacks one.
  has_death_feed: False if the year's only deaths are those that were registered in a later year's file.
*/
with cities as (
    select city_id, city_name, iso2, count(*) as areas from int_boundaries group by city_id, city_name, iso2
),

people as (
    select city_id, year, strata_id as age_group, sum(value) as population, count(value) as counted_areas
    from int_area_measures
    inner join int_boundaries using (area_id)
    where var_name = 'population'
    group by city_id, year, strata_id
),

cells as (
    select city_id, year, explode(array('0-14', '15-39', '40-64', '65+', 'unknown')) as age_group
    from (select city_id, year from people union select city_id, year from int_city_events where year is not null)
),

death_feeds as (
    select 'BR' as iso2, file_year as year, 0 as no_deaths from stg_sim_deaths
    union select 'MX', file_year, 0 from stg_inegi_deaths
),

stay_feeds as (
    select distinct 'US' as iso2, cast(discharge_year as int) as year, 0 as no_stays from stg_hcup_sid_core
)

select
    city_id,
    year,
    age_group,
    city_name,
    iso2,
    if(counted_areas = areas, population, null) as population,
    coalesce(nullif(deaths, 0), no_deaths) as deaths,
    coalesce(nullif(stays, 0), no_stays) as stays,
    no_deaths is not null as has_death_feed
from cells
inner join cities using (city_id)
left join people using (city_id, year, age_group)
left join int_city_events using (city_id, year, age_group)
left join death_feeds using (iso2, year)
left join stay_feeds using (iso2, year)
