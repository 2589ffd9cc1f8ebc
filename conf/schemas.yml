# A job with `conforms_to: NAME` must give exactly these columns. A type that ends in ? may be null.
boundaries:
  columns:
    area_id: &area {type: string, description: "The country and the national code, such as BR-355030."}
    area_name: {type: string, description: The municipality or county.}
    city_id: {type: string, description: The study's id for the city.}
    city_name: {type: string, description: The city's name.}
    geometry_wkt: {type: "string?", description: "The area's outline, as well-known text."}
    iso2: &country {type: string, description: The country's two-letter code.}
    block_id: &block {type: string, description: The block that the row comes from.}
death_records:
  columns:
    death_id: {type: string, description: "The country, the file's year and the line."}
    area_id: &home {type: "string?", description: The area where the person lived.}
    death_year: integer?
    death_month: integer?
    age_years: integer?
    age_group: &age_group {type: string, description: "0-14, 15-39, 40-64, 65+ or unknown."}
    sex: &sex {type: string, description: "male, female or unknown."}
    cause_icd10: {type: "string?", description: "The underlying cause, in upper case with no dot."}
    iso2: *country
    block_id: *block
hospitalisation_records:
  columns:
    stay_id: {type: string, description: "The state, the year and the record's key."}
    area_id: *home
    discharge_year: integer
    admission_month: integer?
    age_years: integer?
    age_group: *age_group
    sex: *sex
    diagnosis_icd10: {type: "string?", description: "The principal diagnosis, in upper case with no dot."}
    stay_days: integer?
    has_died: boolean?
    iso2: *country
    block_id: *block
area_level_data:
  columns:
    area_id: *area
    year: {type: integer, description: The calendar year.}
    var_name: {type: string, description: What is measured.}
    strata_id: {type: string, description: "The part of the population, such as an age group."}
    value: double?
    iso2: *country
    block_id: *block
