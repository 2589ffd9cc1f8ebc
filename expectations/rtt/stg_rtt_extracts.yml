expectations:
  - type: expect_column_values_to_be_in_set
    kwargs: {column: part, value_set: [Part_1A, Part_1B, Part_2, Part_2A, Part_3]}
  - type: expect_column_values_to_not_be_null
    kwargs: {column: pathways}
  - type: expect_column_values_to_be_between
    kwargs: {column: pathways, min_value: 0}
  - type: expect_column_pair_values_to_be_equal
    description: The week bands and unknown starts add up to the total. New pathways have no bands.
    kwargs: {column_A: itemised_pathways, column_B: pathways, row_condition: "part != 'Part_3'"}
  - type: expect_column_values_to_not_be_null
    kwargs: {column: provider_name}
    severity: warning
