description: The NHS Organisation Data Service's lists, in full each month. They have no header.
tables:
  etr:
    description: NHS trusts.
    files: ods/{month}/etr.csv
    columns:
      [code, name, region, health_geography, address_1, address_2, address_3, address_4, address_5, postcode,
       open_date, close_date, field_13, field_14, field_15, field_16, field_17, telephone, field_19, field_20,
       field_21, amended, field_23, government_office_region, field_25, field_26, field_27]
    codebook:
      code: The organisation's ODS code.
      name: The organisation's name.
      health_geography: The code of its integrated care board.
  succ:
    description: Each step from an organisation to a successor.
    files: ods/{month}/succ.csv
    columns: [code, successor_code, reason, effective_date, further_succession]
