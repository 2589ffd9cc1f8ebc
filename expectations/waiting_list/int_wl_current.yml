expectations:
  - type: expect_table_row_count_to_be_between
    description: No week is complete. dq_wl_submissions shows which providers are missing.
    kwargs: {min_value: 1}
