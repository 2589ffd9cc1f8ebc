"""A city's buses: two daily feeds with text keys, a ranking within each day, and a join of two facts."""

import numpy as np

from benchmarks.pipelines.definition import Feed, Model, Pipeline

TICKETS = ("adult", "child", "senior", "season")
CAUSES = ("traffic", "weather", "breakdown", "roadworks", "crew")
DEPOTS = ("north", "south", "east", "west")
ROUTES = 120
MANY = 10**12

FEEDS = (
    Feed(
        name="stg_transit_taps",
        grain=("tap_id",),
        date="service_date",
        columns={
            "tap_id": ("string", lambda rows: np.strings.add("T-", rows.ids.astype(str))),
            "service_date": ("date", lambda rows: rows.dates),
            "route_id": ("int", lambda rows: rows.fixed(ROUTES)),
            "card": ("string", lambda rows: np.strings.add("C-", rows.fixed(rows.scale).astype(str))),
            "minute": ("int", lambda rows: rows.between(300, 1439)),
            "ticket": ("string", lambda rows: rows.among(TICKETS)),
            "fare": ("decimal(6, 2)", lambda rows: rows.money(6)),
        },
        not_null="tap_id service_date route_id card minute ticket fare",
        between={"minute": (0, 1439), "fare": (0, 6)},
        among={"ticket": TICKETS},
    ),
    Feed(
        name="stg_transit_delays",
        grain=("delay_id",),
        date="service_date",
        size=lambda rows: rows // 5,
        columns={
            "delay_id": ("bigint", lambda rows: rows.ids),
            "service_date": ("date", lambda rows: rows.dates),
            "route_id": ("int", lambda rows: rows.fixed(ROUTES)),
            "seconds": ("int", lambda rows: rows.between(1, 3600)),
            "cause": ("string", lambda rows: rows.among(CAUSES)),
        },
        not_null="delay_id service_date route_id seconds cause",
        between={"seconds": (1, 3600)},
        among={"cause": CAUSES},
    ),
    Feed(
        name="stg_transit_routes",
        grain=("route_id",),
        size=lambda _: ROUTES,
        columns={
            "route_id": ("int", lambda rows: rows.ids),
            "depot": ("string", lambda rows: rows.among(DEPOTS)),
            "stops": ("int", lambda rows: rows.between(8, 60)),
        },
        not_null="route_id depot stops",
        between={"stops": (2, 100)},
        among={"depot": DEPOTS},
    ),
)

MODELS = (
    Model(
        name="int_charges",
        grain=("service_date", "tap_id"),
        date="service_date",
        sql="""
            select service_date, tap_id, route_id, card, minute,
                cast(if(
                    row_number() over (partition by service_date, card order by minute, tap_id) > RULE,
                    0, fare
                ) as decimal(6, 2)) as charge
            from {stg_transit_taps}
        """,
        not_null="service_date tap_id route_id card charge",
        between={"charge": (0, 6), "minute": (0, 1439)},
    ),
    Model(
        name="int_route_delays",
        grain=("service_date", "route_id"),
        date="service_date",
        sql="""
            select service_date, route_id, count(*) as delays, max(seconds) as worst_seconds
            from {stg_transit_delays}
            group by service_date, route_id
        """,
        not_null="service_date route_id delays worst_seconds",
        between={"delays": (1, MANY), "worst_seconds": (1, 3600)},
    ),
    Model(
        name="int_route_takings",
        grain=("service_date", "route_id"),
        date="service_date",
        sql="""
            select service_date, route_id, count(*) as taps, cast(sum(charge) as decimal(18, 2)) as takings
            from {int_charges}
            group by service_date, route_id
        """,
        not_null="service_date route_id taps takings",
        between={"taps": (1, MANY), "takings": (0, MANY)},
    ),
    Model(
        name="fct_route_days",
        grain=("service_date", "route_id"),
        date="service_date",
        sql="""
            select t.service_date, t.route_id, r.depot, t.taps, t.takings, coalesce(d.delays, 0) as delays
            from {int_route_takings} as t
            left join {int_route_delays} as d on t.service_date = d.service_date and t.route_id = d.route_id
            left join {stg_transit_routes} as r on t.route_id = r.route_id
        """,
        not_null="service_date route_id depot taps takings delays",
        between={"delays": (0, MANY)},
        among={"depot": DEPOTS},
    ),
    Model(
        name="fct_depot_weeks",
        grain=("week", "depot"),
        date="week",
        sql="""
            select trunc(service_date, 'week') as week, depot, sum(delays) as delays,
                cast(sum(takings) as decimal(18, 2)) as takings
            from {fct_route_days}
            group by trunc(service_date, 'week'), depot
        """,
        not_null="week depot delays takings",
        between={"takings": (0, MANY)},
        among={"depot": DEPOTS},
    ),
)

TRANSIT = Pipeline("transit", FEEDS, MODELS)
