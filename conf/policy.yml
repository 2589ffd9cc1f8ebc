# What each legal basis requires of the products in jobs/gold/published/<basis>/.
# A basis that is not listed allows no personal column, and no data that a source `carries`.
direct_care:
  description: The care of the person whom the data is about.
  personal: allowed
secondary_use:
  description: Planning and research.
  personal: forbidden
  opt_out: {data: gp_record, allowed: dim_person_secondary_use_allowed}
  disclosure:
    default: {suppress_below: 8, round_to: 5}
    vital_statistics: {suppress_below: 10, round_to: 1}
