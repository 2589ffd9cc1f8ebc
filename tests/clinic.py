"""A small governed project: members and their visits, an opt-out list, and a product under each basis."""

POLICY = "conf/policy.yml"
SOURCE = "jobs/bronze/raw/clinic.yml"
VISITS = "jobs/gold/reporting/clinic/fct_visits.sql"
STUDY = "jobs/gold/published/research/study.sql"
PRODUCT = "owner: Research, consumer: A study"
ANN, BOB, CAT = "M-ANN-71", "M-BOB-72", "M-CAT-73"

CLINIC = {
    POLICY: """
        care: {personal: allowed}
        research:
          opt_out: {data: record, allowed: dim_allowed}
    """,
    SOURCE: """
        tables:
          members:
            files: members/{date}.csv
            carries: record
            person: {kind: member, column: member_id}
            personal: [email]
            codebook: {town: {description: Where they live., source: The register}}
          visits:
            files: visits/{date}.csv
            carries: record
            person: {kind: member, column: card, via: raw_clinic_members.card}
          opt_outs:
            files: opt_outs/{date}.csv
            person: {kind: member, column: member_id}
    """,
    "jobs/silver/staging/clinic/stg_clinic_members.sql": """
        /* {grain: [card], duplicates: latest_arrival} */
        select card, member_id, email, town from raw_clinic_members
    """,
    "jobs/silver/staging/clinic/stg_clinic_visits.sql": """
        /* {grain: [visit_id], date: seen_date, duplicates: latest_arrival, tolerance: {rows: 5}} */
        select visit_id, card, cast(seen as date) as seen_date, cast(cost as int) as cost from raw_clinic_visits
    """,
    "jobs/silver/staging/clinic/stg_clinic_opt_outs.sql": """
        /* {grain: [member_id], replaces: all} */
        select member_id, cast(since as date) as since_date from raw_clinic_opt_outs
    """,
    "jobs/gold/reporting/clinic/dim_allowed.sql": """
        /* {description: Allowed., grain: [member_id]} */
        select distinct member_id from stg_clinic_members
        where member_id not in (select member_id from stg_clinic_opt_outs where since_date <= :as_of)
    """,
    VISITS: """
        /* {description: Visits., grain: [visit_id], date: seen_date} */
        select visit_id, member_id as who, email as contact, town, seen_date, cost
        from stg_clinic_visits join stg_clinic_members using (card)
    """,
    STUDY: f"""
        /* {{grain: [seen_date], date: seen_date, extracts: [csv], {PRODUCT}}} */
        select seen_date, count(distinct who) as people, sum(cost) as cost from fct_visits group by seen_date
    """,
    "jobs/gold/published/care/recall.sql": f"""
        /* {{grain: [who], extracts: [csv, excel, parquet], {PRODUCT}}} */
        select distinct who, contact, town from fct_visits
    """,
}


def send_records(box, day="2026-03-01"):
    members = [f"CARD-{id[2:5]},{id},{id[2:5].lower()}@example.com,Leeds" for id in (ANN, BOB, CAT)]
    box.deliver(f"members/{day}.csv", "card,member_id,email,town", *members)
    visits = ["v1,CARD-ANN,2026-03-01,1", "v2,CARD-BOB,2026-03-01,10", "v3,CARD-CAT,2026-03-01,100"]
    visits += ["v4,CARD-ANN,2026-03-02,1000", "v5,CARD-BOB,2026-03-02,10000"]
    box.deliver(f"visits/{day}.csv", "visit_id,card,seen,cost", *visits)


def opt_out(box, day, *members, since="2026-03-01"):
    box.deliver(f"opt_outs/2026-{day}.csv", "member_id,since", *(f"{member},{since}" for member in members))


def study(box, table="published_reporting__research.study"):
    return {seen.day: (people, cost) for seen, people, cost in box.rows(table)}
