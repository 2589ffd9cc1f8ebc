/*
description: One row per plan, counting each subscription under its last plan.
grain: [plan]
owner: Growth
consumer: The retention dashboard
*/
select
    plan,
    count_if(status = 'active' and not is_deleted) as active_subscriptions,
    sum(paid_cents) as paid_cents,
    sum(seconds_played) as seconds_played
from dim_subscription
group by plan
