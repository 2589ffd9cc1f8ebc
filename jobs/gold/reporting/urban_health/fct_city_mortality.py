from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from jobs._lookup import lookup
from jobs._urban import AGE_GROUPS
from terrace import table


@table(
    grain=["city_id", "year"],
    columns={
        "deaths": "Deaths of residents, of any age or none. Null unless a feed covers the year.",
        "population": "Mid-year population.",
        "crude_rate": {"description": "All deaths over the population.", "units": "per 100,000"},
        "standardised_rate": {
            "description": "The age groups' rates, weighted to the WHO world standard. Unknown ages are left out.",
            "units": "per 100,000",
        },
    },
)
def fct_city_mortality(obt_city_year_age: DataFrame, standard_population: dict[str, float]) -> DataFrame:
    """One row per city and year: deaths, population and death rates."""

    def over_every_age(value: Column) -> Column:
        return F.when(F.count(value) == len(AGE_GROUPS), F.sum(value))

    counted = F.when(F.col("has_death_feed"), F.col("deaths"))
    deaths = F.sum(counted)
    population = over_every_age(F.col("population"))
    weighted = lookup(standard_population, F.col("age_group")) * F.try_divide(counted, "population")
    standardised = over_every_age(weighted) / sum(standard_population.values())
    return obt_city_year_age.groupBy("city_id", "year", "city_name", "iso2").agg(
        deaths.alias("deaths"),
        population.alias("population"),
        F.round(100_000 * F.try_divide(deaths, population), 2).alias("crude_rate"),
        F.round(100_000 * standardised, 2).alias("standardised_rate"),
    )
