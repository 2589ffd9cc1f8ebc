fct_wl_pathway_current:
  time: snapshot_date
  snapshot: true
  dimensions: [provider_code, current_provider_code, treatment_function_code, priority_type_code]
  metrics:
    open_pathways:
      description: Open pathways in the latest complete week.
      measure: count(*)
    people_waiting:
      description: Known patients who are waiting. One who waits at two providers counts once in the total.
      measure: count(distinct sk_patient_id)
    share_within_18_weeks:
      description: The share of known waits that are of 18 weeks or less.
      numerator: count_if(days_waiting is not null and not is_over_18_weeks)
      denominator: count(days_waiting)
pit_provider_wl_weekly:
  time: week_ending_date
  snapshot: true
  dimensions: [provider_code]
  metrics:
    weekly_open_pathways:
      description: Open pathways in each complete week. A month has those of its last week.
      measure: sum(pathways)
