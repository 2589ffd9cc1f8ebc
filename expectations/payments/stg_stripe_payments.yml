expectations:
  - type: expect_column_values_to_be_between
    description: No refund is above zero.
    kwargs: {column: gross_minor, max_value: 0, row_condition: "category = 'refund'"}
  - type: expect_column_values_to_not_be_null
    description: Every payment has a category, without which it would be left out of revenue.
    kwargs: {column: category}
  - type: expect_column_values_to_be_between
    description: No currency has more than the two decimals that finance_monthly_revenue keeps.
    kwargs: {column: currency_decimals, max_value: 2}
  - type: expect_column_values_to_match_regex
    kwargs: {column: transaction_id, regex: ^txn_}
    severity: warning
