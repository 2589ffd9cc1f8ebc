description: The Waiting List Minimum Data Set. One file per provider per week; files come late, and come again.
tables:
  wl_openpathways_data:
    files: wl/{date}/*.csv
    date_order: dmy
    person: {kind: patient, column: pseudo_nhs_number}
    personal: [patient_pathway_identifier]
    codebook:
      patient_pathway_identifier: The provider's own id for the pathway.
      activity_treatment_function_code: The specialty that the patient waits for.
      referral_to_treatment_period_start_date: The day that the waiting-time clock started.
