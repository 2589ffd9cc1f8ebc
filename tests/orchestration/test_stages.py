from terrace.orchestration.stages import foreign_inputs, stages_of, tables_of
from terrace.project.load import load_project
from tests.orchestration.projects import add_domain, job, new_project


def stages(root, domain):
    project = load_project(root)
    return [(stage.name, set(stage.tables)) for stage in stages_of(project, tables_of(project, domain))]


def test_tables_of_one_layer_share_a_stage_even_when_one_reads_another(tmp_path):
    add_domain(new_project(tmp_path), "shop")
    job(tmp_path, "gold/reporting/shop/obt_days", "select day from fct_shop_days")

    assert stages(tmp_path, "shop") == [
        ("raw", {"raw_shop_orders"}),
        ("staging", {"stg_shop_orders"}),
        ("reporting", {"fct_shop_days", "obt_days"}),
    ]


def test_a_layer_comes_twice_only_where_the_graph_needs_it(tmp_path):
    add_domain(new_project(tmp_path), "shop")
    job(tmp_path, "silver/modelling/shop/int_early", "select day from stg_shop_orders")
    job(tmp_path, "silver/modelling/shop/int_late", "select day from fct_shop_days")
    job(tmp_path, "gold/reporting/shop/fct_late", "select day from int_late")
    job(tmp_path, "gold/published/open/early", "select day from fct_shop_days", owner="a", consumer="b")
    job(tmp_path, "gold/published/open/late", "select day from fct_late", owner="a", consumer="b")

    assert stages(tmp_path, "shop")[2:] == [
        ("modelling", {"int_early"}),
        ("reporting", {"fct_shop_days"}),
        ("modelling_2", {"int_late"}),
        ("reporting_2", {"fct_late"}),
        ("published", {"early", "late"}),
    ]


def test_a_domain_builds_only_its_own_tables_and_names_what_it_reads(tmp_path):
    add_domain(new_project(tmp_path), "shop")
    job(tmp_path, "gold/reporting/finance/fct_tax", "select day from fct_shop_days")

    assert stages(tmp_path, "finance") == [("reporting", {"fct_tax"})]
    assert foreign_inputs(load_project(tmp_path), "finance") == ["fct_shop_days"]
    assert foreign_inputs(load_project(tmp_path), "shop") == []
