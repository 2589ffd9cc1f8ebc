expectations:
  - type: expect_table_row_count_to_equal_other_table
    kwargs: {other_table_name: stg_wavelength_listens}
  - type: expect_column_values_to_exist_in_other_table
    description: A few listens name an unknown episode.
    kwargs: {column: episode_id, other_table_name: stg_wavelength_episodes, mostly: 0.95}
    severity: warning
