/*
description: One row per Mexican death record. Records have no id, so identical lines are separate deaths.
grain: [file_year, line_number]
replaces: file
*/
select
    year(_delivery_date) as file_year,
    _row as line_number,
    lpad(trim(ent_resid), 2, '0') as state_code,
    lpad(trim(mun_resid), 3, '0') as municipality_code,
    trim(sexo) as sex_code,
    nullif(cast(edad as int), 4998) as age_code,
    nullif(cast(dia_ocurr as int), 99) as death_day,
    nullif(cast(mes_ocurr as int), 99) as death_month,
    nullif(cast(anio_ocur as int), 9999) as death_year,
    nullif(cast(anio_regis as int), 9999) as registration_year,
    trim(causa_def) as cause_code
from raw_inegi_deaths
