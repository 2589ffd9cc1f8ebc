/*
description: One row per month and currency, in major units. Currencies are never added together.
grain: [month_start_date, currency]
date: month_start_date
owner: Finance data team
consumer: The finance month-end report
*/
with scaled as (
    select
        month_start_date,
        currency,
        charges_minor,
        refunds_minor,
        tax_minor,
        revenue_minor,
        cast(power(10, element_at(:currency_decimals, currency)) as decimal(4, 0)) as minor_per_major
    from fct_monthly_revenue
)

select
    month_start_date,
    currency,
    cast(charges_minor / minor_per_major as decimal(20, 2)) as charges,
    cast(refunds_minor / minor_per_major as decimal(20, 2)) as refunds,
    cast(tax_minor / minor_per_major as decimal(20, 2)) as tax,
    cast(revenue_minor / minor_per_major as decimal(20, 2)) as revenue
from scaled
