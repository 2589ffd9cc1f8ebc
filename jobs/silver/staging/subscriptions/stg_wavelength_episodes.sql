/*
description: One row per episode in the newest extract. A draft has no published_at.
grain: [episode_id]
replaces: all
*/
select
    episode_id,
    show_id,
    title,
    cast(published_at as timestamp) as published_at,
    cast(duration_seconds as int) as duration_seconds
from raw_wavelength_episodes
