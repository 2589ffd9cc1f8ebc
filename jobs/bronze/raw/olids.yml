description: The GP record, as daily changes.
tables:
  patient:
    description: One record for each person at each practice.
    files: olids/{date}/patient*.parquet
    carries: gp_record
    person: {kind: patient, column: sk_patient_id}
    personal: [id, birth_year, birth_month, death_year]
    codebook:
      sk_patient_id: The patient's pseudonym, which is the same in every feed.
      record_owner_organisation_code: The ODS code of the practice.
  observation:
    files: olids/{date}/observation*.parquet
    carries: gp_record
    person: {kind: patient, column: patient_id, via: raw_olids_patient.id}
    personal: [id]
