/*
description: One row per month, as NHS England publishes it without estimates for trusts that did not report.
grain: [period_date]
date: period_date
owner: Elective care analysts
consumer: The monthly waiting-times bulletin
*/
with largest_lists as (
    select
        period_date,
        max_by(provider_code, struct(waiting, provider_code)) as largest_provider_code,
        max(waiting) as largest_provider_waiting
    from fct_rtt_provider_monthly
    group by period_date
)

select
    period_date,
    waiting,
    within_18_weeks,
    round(within_18_weeks_percent, 6) as within_18_weeks_percent,
    round(median_weeks, 6) as median_weeks,
    round(p92_weeks, 6) as p92_weeks,
    over_52_weeks,
    over_65_weeks,
    over_78_weeks,
    over_104_weeks,
    completed_admitted,
    completed_non_admitted,
    new_pathways,
    largest_provider_code,
    largest_provider_waiting
from fct_rtt_national_monthly
left join fct_rtt_activity_monthly using (period_date)
left join largest_lists using (period_date)
