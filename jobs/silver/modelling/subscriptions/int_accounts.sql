/*
description: One row per account, with its id in the app and in billing.
grain: [user_id]
*/
select distinct user_id, listener_id
from stg_wavelength_subscriptions
where user_id is not null and listener_id is not null
