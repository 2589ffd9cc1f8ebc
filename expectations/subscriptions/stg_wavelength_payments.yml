expectations:
  - type: expect_column_values_to_be_in_set
    description: Any other status would be left out of the amount paid.
    kwargs: {column: status, value_set: [succeeded, failed]}
