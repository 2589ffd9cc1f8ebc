import subprocess
import sys

import pytest

from terrace.errors import ProjectError
from terrace.projection.sql_rules import check_staging_sql


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (
            "select a from RAW\njoin RAW b using (a)",
            "cannot use `join`. Join, union or look up in a modelling",
        ),
        ("select a from RAW\nunion all select a from RAW", "`union`"),
        ("select a from RAW\nwhere\n a = 'x'", "keeps every row.*`invariants`"),
        ("select a from RAW\nlimit 5", "`limit`"),
        ("select a from RAW\ntablesample (5 percent)", "`tablesample`"),
        ("select a from RAW\ngroup by a", "`group by`"),
        ("select a from RAW\norder by a", "`order by`"),
        ("select a from RAW\nlateral view explode(b) t as c", "`lateral view`"),
        ("-- distinct is wrong\nselect distinct a from RAW", "Declare `duplicates`"),
        ("select a,\nsum(b) as b from RAW", "`sum`"),
        ("select a,\nrow_number() over (order by a) as n from RAW", "`over`"),
        ("select a,\nexplode(split(b, ',')) as b from RAW", "`explode`"),
        ("select a,\n(select b from RAW) as b from RAW", "a subquery"),
        ("select a from\n(select a from RAW)", "a subquery"),
        ("select a,\ncurrent_date as day from RAW", "`as_of`"),
        ("select\n* from RAW", "names its columns"),
        ("with s as (select * from RAW) select a,\ns.* from s", "names its columns"),
        ("with s as (select a from RAW\nwhere a = 'x') select a from s", "`where`"),
        ("with s as (select a from RAW)\nselect a from RAW", "not read by the next one"),
        ("select a,\nb as A from RAW", "two columns are named a"),
        ("select a,\n_file from RAW", "starts with `_`"),
        ("select a,\nupper(b) from RAW", "not a plain column name"),
        ("select a,\nb as `Order Id` from RAW", "such as order_id"),
    ],
)
def test_a_broken_rule_is_named_with_its_line(sql_job, query, cause):
    with pytest.raises(ProjectError, match=cause) as raised:
        check_staging_sql(sql_job(query.replace("RAW", "raw_shop_orders")))
    assert raised.value.place == "stg_shop_orders.sql:3"


def test_a_chain_of_plain_selects_passes(sql_job):
    query = "with s as (select greatest(a, b) as a, cast(c as int) from raw_shop_orders) select * from s"
    assert len(check_staging_sql(sql_job(query))) == 2


def test_the_check_does_not_import_pyspark():
    code = "import sys, terrace.projection.sql_rules; sys.exit('pyspark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
