/*
description: One row per ODS code, with the organisation that has its work on the run date.
grain: [provider_code]
columns:
  provider_name: The trust's name. Null for a code that is not a trust's.
  current_provider_code: The end of its chain of successors. A code that was split, or never succeeded, is its own.
  is_split: Whether its successors lead to more than one organisation.
*/
with recursive links as (
    select provider_code as earlier_code, successor_code from stg_ods_succ where effective_date <= :as_of
),

codes as (
    select provider_code from stg_ods_etr
    union select provider_code from stg_ods_succ
    union select successor_code from stg_ods_succ
),

walks (provider_code, reached_code, passed_codes, is_cycle) as (
    select provider_code, provider_code, provider_code, false from codes
    union all
    select
        provider_code,
        successor_code,
        concat(passed_codes, ',', successor_code),
        find_in_set(successor_code, passed_codes) > 0
    from walks
    inner join links on earlier_code = reached_code
    where not is_cycle
),

ends as (
    select
        provider_code,
        collect_set(reached_code) filter (where earlier_code is null) as end_codes,
        bool_or(is_cycle) as has_cycle
    from walks
    left join links on earlier_code = reached_code
    group by provider_code
)

select
    provider_code,
    provider_name,
    region_code,
    health_geography_code,
    open_date,
    close_date,
    case when has_cycle then null when size(end_codes) = 1 then end_codes[0] else provider_code end
        as current_provider_code,
    size(end_codes) > 1 as is_split
from ends
left join stg_ods_etr using (provider_code)
