expectations:
  - type: unexpected_rows_expectation
    description: Each provider's specialties add up to its total, which they do not in a file that was cut short.
    kwargs:
      unexpected_rows_query: |
        select period_date, provider_code
        from {batch}
        group by period_date, provider_code
        having sum(if(specialty_code = 'C_999', pathways, -pathways)) != 0
