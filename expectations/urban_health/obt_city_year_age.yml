expectations:
  - type: expect_column_sum_to_equal_other_table
    kwargs:
      column: deaths
      other_table_name: int_city_events
      other_row_condition: city_id is not null and year is not null
  - type: expect_column_sum_to_equal_other_table
    kwargs:
      column: stays
      other_table_name: int_city_events
      other_row_condition: city_id is not null and year is not null
