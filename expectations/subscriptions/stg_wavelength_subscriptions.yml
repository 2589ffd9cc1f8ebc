expectations:
  - type: expect_column_values_to_be_in_set
    kwargs: {column: plan, value_set: [basic, premium, annual]}
  - type: expect_column_values_to_be_in_set
    kwargs: {column: status, value_set: [active, paused, cancelled]}
