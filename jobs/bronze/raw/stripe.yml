description: The payment provider's balance transactions. It keeps them for 90 days, so raw is the only copy.
domain: payments
tables:
  payments:
    # Within one load and delivery date, the later pattern wins, so a correction follows its record.
    files:
      - pattern: payments/**/payments_{date}.jsonl
        expects: [id, created, available_on, currency, amount, fee, net, reporting_category, source]
        control:
          file: "{name}.control.csv"
          file_column: file_name
          count: count
          totals: {gross: amount}
          by: {currency: currency}
      - pattern: payments/**/payments_{date}.csv
        expects:
          [balance_transaction_id, created_utc, available_on_utc, currency, gross, fee, net,
           reporting_category, source_id, customer_id, customer_email]
        control:
          file: "{name}.control.csv"
          file_column: file_name
          count: count
          totals: {gross: gross}
          by: {currency: currency}
  control_totals:
    description: The count and gross that the provider states for each file and currency.
    files: payments/**/payments_{date}.*.control.csv
