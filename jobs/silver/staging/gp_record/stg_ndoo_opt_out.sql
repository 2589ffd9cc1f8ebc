/*
description: One row per person and opt-out period, from the newest list. The end is null while it is in force.
grain: [sk_patient_id, from_date]
replaces: all
*/
select
    trim(sk_patient_id) as sk_patient_id,
    cast(effective_from as date) as from_date,
    cast(effective_to as date) as to_date
from raw_ndoo_opt_out
