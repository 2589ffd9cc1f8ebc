/*
description: One row per month, counting the pathways that started or were completed in it.
grain: [period_date]
date: period_date
*/
select
    period_date,
    sum(pathways) filter (where part = 'Part_1A') as completed_admitted,
    sum(pathways) filter (where part = 'Part_1B') as completed_non_admitted,
    sum(pathways) filter (where part = 'Part_3') as new_pathways
from stg_rtt_extracts
where specialty_code = 'C_999' and commissioner_code != 'NONC'
group by period_date
