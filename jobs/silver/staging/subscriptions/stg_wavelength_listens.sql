/*
description: One row per listen, as last sent.
grain: [listen_id]
date: listen_date
duplicates: latest_arrival
*/
select
    listen_id,
    user_id,
    episode_id,
    cast(started_at as timestamp) as started_at,
    cast(cast(started_at as timestamp) as date) as listen_date,
    cast(seconds_played as bigint) as seconds_played,
    device
from raw_wavelength_listens
