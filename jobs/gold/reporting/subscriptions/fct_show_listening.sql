/*
description: One row per show and day. Listens to an unknown episode go under the show `unknown`.
grain: [show_id, listen_date]
date: listen_date
*/
select
    coalesce(show_id, 'unknown') as show_id,
    listen_date,
    max(show_title) as show_title,
    count(*) as listens,
    count(distinct user_id) as users,
    sum(seconds_played) as seconds_played
from int_listens_attributed
group by coalesce(show_id, 'unknown'), listen_date
