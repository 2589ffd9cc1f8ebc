from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._nhs import provider_code
from terrace import convert, table


@table(
    grain=["submission_id", "row_id"],
    date="week_ending_date",
    replaces=["provider_code", "week_ending_date"],
    replaces_by="submission_id",
    duplicates={
        "by": ["provider_code", "week_ending_date", "pathway_id", "treatment_function_code", "clock_start_date"],
        "unless": "pathway_id is null",
        "highest": "row_id",
    },
    invariants={
        "missing_key": "provider_code is not null and week_ending_date is not null and submission_id is not null",
        "has_end_date": "is_open",
    },
    tolerance={"rows": 100, "share": 0.02, "action": "keep_null"},
    fates=["provider_code", "week_ending_date"],
    person="sk_patient_id",
    columns={
        "sk_patient_id": "The patient's pseudonym, or null if the provider does not know who it is.",
        "provider_code": "The ODS code of the provider that sent the row.",
        "week_ending_date": "The Sunday on which the list stood so.",
    },
)
def stg_wl_openpathways_data(raw_wl_wl_openpathways_data: DataFrame) -> DataFrame:
    """One row per open pathway and week, from each provider's last submission for that week."""
    week, end = convert.date("week_ending_date"), "referral_to_treatment_period_end_date"
    return raw_wl_wl_openpathways_data.select(
        convert.integer("der_submission_id").alias("submission_id"),
        convert.integer("der_row_id").alias("row_id"),
        provider_code("organisation_identifier_code_of_provider").alias("provider_code"),
        F.date_sub(week, F.dayofweek(week) - 1).alias("week_ending_date"),
        F.nullif(F.trim("pseudo_nhs_number"), F.lit("1")).alias("sk_patient_id"),
        F.trim("patient_pathway_identifier").alias("pathway_id"),
        F.col("waiting_list_type"),
        F.upper(F.trim("organisation_site_identifier_of_treatment")).alias("site_code"),
        F.trim("activity_treatment_function_code").alias("treatment_function_code"),
        F.col("priority_type_code"),
        convert.date("referral_request_received_date").alias("referral_date"),
        convert.date("referral_to_treatment_period_start_date").alias("clock_start_date"),
        (F.isnull(end) | convert.date(end).eqNullSafe(date.max)).alias("is_open"),
    )
