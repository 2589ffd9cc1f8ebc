expectations:
  - type: expect_column_sum_to_equal_other_table
    description: Every succeeded payment is counted once.
    kwargs:
      column: paid_cents
      other_table_name: stg_wavelength_payments
      other_column: amount_cents
      other_row_condition: status = 'succeeded'
