from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from jobs._nhs import provider_code
from terrace import convert, table

MEASURES = ("planned_activity", "actual_activity", "planned_price", "actual_price")
# The month comes first only in American exports, which all have AM or PM.
MOMENTS = (
    "yyyy-MM-dd[ HH:mm[:ss]]",
    "d/M/yyyy[ HH:mm[:ss]]",
    "d-MMM-yy",
    "M/d/yyyy h:mm:ss a",
    convert.EXCEL_SERIAL,
)


@table(
    grain=["source_file", "source_row"],
    replaces="file",
    invariants={
        "missing_key": "provider_code is not null and financial_year is not null and financial_month is not null"
    },
    tolerance={"rows": 100, "share": 0.05, "action": "keep_null"},
    # Add commissioner_code to `per` if a provider sends one file for each commissioner.
    latest={
        "per": ["provider_code", "financial_year", "financial_month"],
        "by": ["delivered_date", "loaded_at", "file_id"],
    },
)
def stg_sdl_lsacm(raw_sdl_lsacm: DataFrame) -> DataFrame:
    """One row per line of every file ever sent, so a sum counts restated months twice. Read stg_sdl_lsacm_latest."""
    month = convert.integer("financial_month")
    texts = {name: F.col(f"contract_monitoring_{name}") for name in MEASURES}
    return raw_sdl_lsacm.select(
        F.col("_file").alias("source_file"),
        F.col("_row").alias("source_row"),
        convert.integer(F.regexp_extract("_file", r"(?i)(\d+)\.csv$", 1)).alias("file_id"),
        F.col("_delivery_date").alias("delivered_date"),
        F.col("_loaded_at").alias("loaded_at"),
        provider_code("organisation_identifier_code_of_provider").alias("provider_code"),
        F.upper(F.trim("organisation_identifier_code_of_commissioner")).alias("commissioner_code"),
        F.col("tariff_code"),
        _financial_year(F.trim("financial_year")).alias("financial_year"),
        F.when(month.between(1, 12), month).alias("financial_month"),
        convert.timestamp("date_and_time_data_set_created", *MOMENTS).alias("created_at"),
        # A pound sign that was saved as UTF-8 twice has an Â before it.
        *(convert.decimal(F.translate(text, "Â", ""), 24, 6).alias(name) for name, text in texts.items()),
        F.col("financial_year").alias("financial_year_text"),
        F.col("financial_month").alias("financial_month_text"),
        F.col("date_and_time_data_set_created").alias("created_text"),
        *(text.alias(f"{name}_text") for name, text in texts.items()),
    )


def _financial_year(text: Column) -> Column:
    """202627, from any spelling of it or from 2026. Null unless the second year follows the first."""
    first, second = (F.regexp_extract(text, r"^(20\d\d)(?:[-/ ]?(?:20)?(\d\d))?$", group) for group in (1, 2))
    following = F.right((convert.integer(first) + 1).cast("string"), F.lit(2))
    return F.when((second == "") | (second == following), F.concat(first, following))
