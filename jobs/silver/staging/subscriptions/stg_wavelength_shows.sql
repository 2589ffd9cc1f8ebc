/*
description: One row per show in the newest extract.
grain: [show_id]
replaces: all
*/
select show_id, title, category
from raw_wavelength_shows
