expectations:
  - type: expect_table_row_count_to_equal_other_table
    kwargs: {other_table_name: int_wl_current}
