expectations:
  - type: expect_column_values_to_not_be_null
    kwargs: {column: revenue}
  - type: expect_column_values_to_be_between
    description: Refunds seldom outweigh a month's charges.
    kwargs: {column: revenue, min_value: 0}
    severity: warning
