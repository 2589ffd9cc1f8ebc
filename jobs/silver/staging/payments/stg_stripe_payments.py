from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from jobs._lookup import lookup
from terrace import convert, table


@table(
    grain=["transaction_id"],
    date="payment_date",
    duplicates="latest_arrival",
    invariants={
        "missing_id": "transaction_id is not null",
        "bad_time": "created_at is not null",
        "unknown_currency": "currency_decimals is not null",
        "bad_amount": "gross_minor is not null or currency_decimals is null",
    },
    tolerance={"rows": 20, "share": 0.001, "action": "set_aside"},
    mask={"customer_email_hash": "hash"},
)
def stg_stripe_payments(
    raw_stripe_payments: DataFrame, currency_decimals: dict[str, int], reporting_zone: str
) -> DataFrame:
    """One row per balance transaction, as last corrected, in minor units."""
    currency = F.upper(F.trim("currency"))
    minor_per_major = lookup({code: 10**places for code, places in currency_decimals.items()}, currency)
    is_in_major_units = F.col("_file").ilike("%.csv")

    def minor(amount: Column | str) -> Column:
        scale = F.when(is_in_major_units, minor_per_major).otherwise(1)
        return convert.integer(convert.decimal(amount, 21, 6) * scale)

    is_refund = F.col("reporting_category") == "refund"
    sent_gross, fee = minor(F.coalesce("amount", "gross")), minor("fee")
    gross = F.when(is_refund, -F.abs(sent_gross)).otherwise(sent_gross)
    created_at = _instant("created", "created_utc")
    email = F.coalesce(F.get_json_object("source", "$.billing_details.email"), "customer_email")
    return raw_stripe_payments.select(
        F.coalesce("id", "balance_transaction_id").alias("transaction_id"),
        F.to_date(F.from_utc_timestamp(created_at, reporting_zone)).alias("payment_date"),
        created_at.alias("created_at"),
        _instant("available_on", "available_on_utc").alias("available_at"),
        F.col("_loaded_at").alias("arrived_at"),
        F.col("reporting_category").alias("category"),
        currency.alias("currency"),
        lookup(currency_decimals, currency).alias("currency_decimals"),
        gross.alias("gross_minor"),
        fee.alias("fee_minor"),
        # A refund that arrives with the wrong sign has the wrong net too.
        F.when(is_refund, gross - fee).otherwise(minor("net")).alias("net_minor"),
        F.coalesce(F.get_json_object("source", "$.id"), "source_id").alias("source_id"),
        F.coalesce(F.get_json_object("source", "$.customer"), "customer_id").alias("customer_id"),
        F.nullif(F.lower(F.trim(email)), F.lit("")).alias("customer_email_hash"),
    )


def _instant(unix_seconds: str, utc_text: str) -> Column:
    # With ten digits at most, a time in milliseconds fails instead of landing in the year 58000.
    seconds = convert.decimal(unix_seconds, 10, 0)
    return F.coalesce(F.timestamp_seconds(seconds), convert.timestamp(utc_text, "yyyy-MM-dd HH:mm:ss"))
