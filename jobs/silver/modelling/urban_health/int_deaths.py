from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from jobs._urban import UNKNOWN, age_group, area_id, icd10
from terrace import table


@table(grain=["death_id"], conforms_to="death_records")
def int_deaths(stg_sim_deaths: DataFrame, stg_inegi_deaths: DataFrame) -> DataFrame:
    """One row per death in Brazil or Mexico, without fetal deaths."""
    # Both countries put a unit before the age. 4 is years; in Brazil, 5 is years over a hundred.
    code = F.col("age_code").cast("int")
    brazil = stg_sim_deaths.where("not is_fetal").withColumns(
        {
            "iso2": F.lit("BR"),
            "block_id": F.lit("br_sim_deaths"),
            "death_year": F.year("death_date"),
            "death_month": F.month("death_date"),
            "age_years": F.when(code < 400, 0).when(code < 600, code - 400),
        }
    )
    mexico = stg_inegi_deaths.withColumns(
        {
            "iso2": F.lit("MX"),
            "block_id": F.lit("mx_inegi_deaths"),
            "residence_code": F.concat("state_code", "municipality_code"),
            "age_years": F.when(code < 4000, 0).when(code <= 4120, code - 4000),
        }
    )
    sex = F.col("sex_code")
    harmonised = [
        F.concat_ws("-", "iso2", "file_year", "line_number").alias("death_id"),
        area_id(F.col("iso2"), F.col("residence_code")).alias("area_id"),
        *map(F.col, ("death_year", "death_month", "age_years")),
        age_group(F.col("age_years")).alias("age_group"),
        F.when(sex == "1", "male").when(sex == "2", "female").otherwise(UNKNOWN).alias("sex"),
        icd10("cause_code").alias("cause_icd10"),
        *map(F.col, ("iso2", "block_id")),
    ]
    return brazil.select(harmonised).unionByName(mexico.select(harmonised))
