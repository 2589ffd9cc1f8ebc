# With no other column, the sum is compared with the other table's count of rows.
expectations:
  - type: expect_column_sum_to_equal_other_table
    kwargs: {column: deaths, other_table_name: int_deaths, other_column: null}
  - type: expect_column_sum_to_equal_other_table
    kwargs: {column: stays, other_table_name: int_hospitalisations, other_column: null}
