/*
description: One row per payment, as last changed, whether it succeeded or failed.
grain: [payment_id]
duplicates: latest_arrival
*/
select
    payment_id,
    subscription_id,
    cast(amount_cents as bigint) as amount_cents,
    status,
    cast(paid_at as timestamp) as paid_at
from raw_wavelength_payments
