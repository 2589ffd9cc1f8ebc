/*
description: One row per city, year and age group. Records with no study city or no year are here too, under null.
grain: [city_id, year, age_group]
*/
with events as (
    select area_id, death_year as year, age_group, true as is_death from int_deaths
    union all
    select area_id, discharge_year, age_group, false from int_hospitalisations
)

select city_id, year, age_group, count_if(is_death) as deaths, count_if(not is_death) as stays
from events
left join int_boundaries using (area_id)
group by city_id, year, age_group
