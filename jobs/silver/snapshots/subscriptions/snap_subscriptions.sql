/*
description: One row per version of a subscription. updated_at is unreliable, so it is left out.
grain: [subscription_id, valid_from_at]
*/
select subscription_id, listener_id, plan, status
from stg_wavelength_subscriptions
