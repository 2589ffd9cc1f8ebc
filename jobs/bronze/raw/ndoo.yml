description: The national data opt-out, as a full list each week.
tables:
  opt_out:
    files: ndoo/opt_out_{date}.csv
    date_order: dmy
    person: {kind: patient, column: sk_patient_id}
