expectations:
  - type: expect_column_values_to_not_be_null
    description: The successors of these codes form a cycle.
    kwargs: {column: current_provider_code}
