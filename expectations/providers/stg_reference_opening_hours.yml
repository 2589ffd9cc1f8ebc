expectations:
  - type: expect_column_values_to_be_between
    kwargs: {column: day_of_week, min_value: 1, max_value: 7}
  - type: expect_column_values_to_not_be_null
    description: Only a site that is open all day has no closing time.
    kwargs: {column: closes_at, row_condition: not is_open_24h or is_open_24h is null}
