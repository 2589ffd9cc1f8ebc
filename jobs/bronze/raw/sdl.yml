description: SLAM aggregate contract monitoring. Each provider's monthly file restates earlier months of the year.
tables:
  lsacm:
    files: sdl/{date}/lsacm_*.csv
    aliases:
      financial_year: [dlp_FinancialYear]
      financial_month: [dlp_FinancialMonth]
      organisation_identifier_code_of_provider: [dlp_ProviderCode]
      organisation_identifier_code_of_commissioner: [dlp_CommissionerCode]
    optional:
      - financial_year
      - financial_month
      - date_and_time_data_set_created
      - organisation_identifier_code_of_provider
      - organisation_identifier_code_of_commissioner
      - tariff_code
      - contract_monitoring_planned_activity
      - contract_monitoring_actual_activity
      - contract_monitoring_planned_price
      - contract_monitoring_actual_price
