/*
description: One row per Brazilian death record, fetal deaths included.
grain: [file_year, line_number]
replaces: file
*/
select
    year(_delivery_date) as file_year,
    _row as line_number,
    contador as record_number,
    trim(tipobito) <=> '1' as is_fetal,
    to_date(lpad(trim(dtobito), 8, '0'), 'ddMMyyyy') as death_date,
    nullif(nullif(lpad(trim(idade), 3, '0'), '999'), '000') as age_code,
    trim(sexo) as sex_code,
    trim(codmunres) as residence_code,
    trim(codmunocor) as occurrence_code,
    trim(causabas) as cause_code
from raw_sim_deaths
