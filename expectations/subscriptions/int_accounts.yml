expectations:
  - type: expect_column_values_to_be_unique
    description: With the grain, this makes user_id and listener_id one to one.
    kwargs: {column: listener_id}
