"""A web shop: one daily feed, two reference feeds, a wide join and its roll-ups."""

from benchmarks.pipelines.definition import Feed, Model, Pipeline

STATUSES = ("placed", "shipped", "delivered", "returned")
COUNTRIES = ("GB", "IE", "FR", "DE", "ES", "IT", "NL", "SE")
SEGMENTS = ("consumer", "trade", "education")
CATEGORIES = ("books", "garden", "home", "music", "sport", "toys")
PRODUCTS = 500
MANY = 10**12

FEEDS = (
    Feed(
        name="stg_shop_orders",
        grain=("order_id",),
        date="ordered_date",
        columns={
            "order_id": ("bigint", lambda rows: rows.ids),
            "ordered_date": ("date", lambda rows: rows.dates),
            "customer_id": ("bigint", lambda rows: rows.fixed(10 * rows.scale)),
            "product_id": ("int", lambda rows: rows.fixed(PRODUCTS)),
            "quantity": ("int", lambda rows: rows.between(1, 9)),
            "price": ("decimal(10, 2)", lambda rows: rows.money(200)),
            "status": ("string", lambda rows: rows.among(STATUSES)),
        },
        not_null="order_id ordered_date customer_id product_id quantity price status",
        between={"quantity": (1, 9), "price": (0, 200)},
        among={"status": STATUSES},
    ),
    Feed(
        name="stg_shop_customers",
        grain=("customer_id",),
        size=lambda scale: 10 * scale,
        columns={
            "customer_id": ("bigint", lambda rows: rows.ids),
            "country": ("string", lambda rows: rows.among(COUNTRIES)),
            "segment": ("string", lambda rows: rows.among(SEGMENTS)),
            "birth_year": ("int", lambda rows: rows.between(1940, 2005)),
        },
        not_null="customer_id country segment birth_year",
        between={"birth_year": (1900, 2020)},
        among={"country": COUNTRIES, "segment": SEGMENTS},
    ),
    Feed(
        name="stg_shop_products",
        grain=("product_id",),
        size=lambda _: PRODUCTS,
        columns={
            "product_id": ("int", lambda rows: rows.ids),
            "category": ("string", lambda rows: rows.among(CATEGORIES)),
            "cost": ("decimal(10, 2)", lambda rows: rows.money(50)),
        },
        not_null="product_id category cost",
        between={"cost": (0, 50)},
        among={"category": CATEGORIES},
    ),
)

MODELS = (
    Model(
        name="dim_customers",
        grain=("customer_id",),
        sql="""
            select customer_id, country, segment, birth_year - birth_year % 10 as birth_decade
            from {stg_shop_customers}
        """,
        not_null="customer_id country segment birth_decade",
        between={"birth_decade": (1900, 2020)},
    ),
    Model(
        name="int_orders",
        grain=("order_id",),
        date="ordered_date",
        sql="""
            select o.order_id, o.ordered_date, o.customer_id, c.country, c.segment, p.category, o.quantity,
                cast(if(o.status = 'returned', 0, o.quantity * o.price) as decimal(18, 2)) as revenue,
                cast(o.quantity * p.cost + RULE as decimal(18, 2)) as cost
            from {stg_shop_orders} as o
            left join {dim_customers} as c on o.customer_id = c.customer_id
            left join {stg_shop_products} as p on o.product_id = p.product_id
        """,
        not_null="order_id ordered_date country segment category revenue cost",
        between={"revenue": (0, 1800), "cost": (0, 1000)},
        among={"category": CATEGORIES},
    ),
    Model(
        name="fct_daily_sales",
        grain=("ordered_date", "country"),
        date="ordered_date",
        sql="""
            select ordered_date, country, count(*) as orders, count(distinct customer_id) as customers,
                cast(sum(revenue) as decimal(18, 2)) as revenue, cast(sum(cost) as decimal(18, 2)) as cost
            from {int_orders}
            group by ordered_date, country
        """,
        not_null="ordered_date country orders customers revenue cost",
        between={"orders": (1, MANY), "customers": (1, MANY)},
    ),
    Model(
        name="fct_daily_categories",
        grain=("ordered_date", "category", "segment"),
        date="ordered_date",
        sql="""
            select ordered_date, category, segment, sum(quantity) as units,
                cast(sum(revenue - cost) as decimal(18, 2)) as margin
            from {int_orders}
            group by ordered_date, category, segment
        """,
        not_null="ordered_date category segment margin",
        between={"units": (1, MANY)},
        among={"segment": SEGMENTS},
    ),
    Model(
        name="fct_monthly_sales",
        grain=("month", "country"),
        date="month",
        sql="""
            select trunc(ordered_date, 'month') as month, country, sum(orders) as orders,
                cast(sum(revenue - cost) as decimal(18, 2)) as margin
            from {fct_daily_sales}
            group by trunc(ordered_date, 'month'), country
        """,
        not_null="month country orders margin",
        between={"orders": (1, MANY)},
        among={"country": COUNTRIES},
    ),
    Model(
        name="fct_running_margin",
        grain=("month", "country"),
        sql="""
            select month, country,
                cast(sum(margin) over (partition by country order by month) as decimal(18, 2)) as margin
            from {fct_monthly_sales}
        """,
        not_null="month country margin",
        among={"country": COUNTRIES},
    ),
)

SHOP = Pipeline("shop", FEEDS, MODELS)
