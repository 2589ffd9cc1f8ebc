# Who reads the tables from outside the project. List a table's columns to have a change to just those reported.
retention_dashboard:
  owner: Growth
  reads:
    subscription_health: [plan, active_subscriptions, paid_cents, seconds_played]
show_performance_report:
  owner: Content
  reads: [fct_show_listening]
payments_audit:
  owner: Finance data team
  description: Auditors read the provider's control files as they were sent.
  reads: [raw_stripe_control_totals]
service_finder:
  owner: Primary care team
  description: Tells the public which sites are open.
  reads: [stg_reference_opening_hours]
