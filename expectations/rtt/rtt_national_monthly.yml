expectations:
  - type: expect_table_row_count_to_be_between
    kwargs: {min_value: 1}
  - type: expect_column_values_to_be_between
    kwargs: {column: waiting, min_value: 1}
  - type: expect_column_values_to_be_between
    description: The last band has no upper limit, so a percentile that falls in it is only a lower bound.
    kwargs: {column: p92_weeks, max_value: 104}
    severity: warning
