"""What a second operating-system user can and cannot do. Only root can become one."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from terrace.spark.launch import spark_conf, spark_environment, spark_submit
from tests.sandbox import Sandbox
from tests.servers import program
from tests.shop import SHOP, sell

OTHER = "nobody"
PRODUCT = """
    /*
    description: One row per month.
    grain: [month]
    owner: shop
    consumer: board
    */
    select month, total from fct_monthly
"""


@pytest.fixture
def box(spark):
    if os.geteuid():
        pytest.skip("needs root, to act as a second user")
    program("setfacl")
    # pytest's own folders are closed to other users, which would make every refusal certain.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        box = Sandbox(Path(folder, "shop"), SHOP | {"jobs/gold/published/internal/board_totals.sql": PRODUCT})
        sell(box, "03-02", "1,03-01,10", "2,03-01,5")
        box.run()
        yield box


def as_other(*command, **options):
    account = {"user": OTHER, "group": pwd.getpwnam(OTHER).pw_gid, "extra_groups": []}
    return subprocess.run(command, capture_output=True, text=True, **account, **options)


def allowed(box, test):
    """The tables that have a file or folder which the other user can reach by its full path and `test`."""
    warehouse = box.root / "warehouse"
    paths = [path for path in warehouse.glob("*/*/**/*") if test == "-w" or path.is_file()]
    script = f'for path; do [ {test} "$path" ] && echo "$path"; done'
    found = [
        Path(line).relative_to(warehouse) for line in as_other("sh", "-c", script, "sh", *paths).stdout.splitlines()
    ]
    assert not [path for path in found if "_terrace" in path.parts]
    return {path.parts[1] for path in found if path.parts[0] != "_catalog"}


def grant(box, reads):
    box.write("conf/access.yml", f"analyst: {{users: [{OTHER}], reads: {reads}}}")
    return box.call("grants")


def test_everything_is_private_until_it_is_granted_and_again_when_the_grant_goes(box):
    assert allowed(box, "-r") == set()
    assert "analyst reads published_reporting__internal, reporting." in grant(box, "[gold]")
    box.write("jobs/gold/reporting/shop/fct_later.sql", PRODUCT)
    sell(box, "03-03", "3,03-02,1")
    box.run()
    assert allowed(box, "-r") == {"fct_daily", "fct_monthly", "fct_later", "board_totals"}
    assert as_other("cat", *box.folder("fct_daily").glob("*.parquet"), errors="replace").returncode == 0
    assert allowed(box, "-w") == set()
    grant(box, "[fct_monthly, published/internal]")
    box.write("jobs/gold/reporting/shop/fct_latest.sql", PRODUCT)
    box.run()
    assert allowed(box, "-r") == {"fct_monthly", "board_totals"}
    (box.root / "conf/access.yml").unlink()
    box.call("grants")
    assert allowed(box, "-r") == set()


def test_sparks_shuffled_rows_are_private(box, spark):
    files = list(Path(spark.conf.get("spark.local.dir")).glob("blockmgr-*"))
    assert files
    assert all(as_other("ls", path).returncode for path in files)


def test_a_copy_that_lost_its_permissions_is_closed_by_the_next_run(box):
    subprocess.run(["chmod", "-R", "go+rX", box.root], check=True)
    box.run()
    assert allowed(box, "-r") == set()


@pytest.mark.slow
def test_an_analyst_reads_gold_and_neither_reads_the_lake_nor_writes_gold(box):
    grant(box, "[gold]")
    sell(box, "03-03", "3,03-02,1")
    box.run()
    home = box.root.with_name("home")
    home.mkdir(0o777)
    home.chmod(0o777)
    conf = spark_conf(box.project, small=True) | dict.fromkeys(
        ("spark.sql.warehouse.dir", "spark.local.dir"), str(home)
    )
    jars = [Path(jar).copy_into(home) for jar in conf["spark.driver.extraClassPath"].split(os.pathsep)]
    conf["spark.driver.extraClassPath"] = os.pathsep.join(map(str, jars))
    del conf["spark.sql.catalogImplementation"]
    # The checkout may be closed to the other user.
    stock = home / "spark"
    for part in ("bin", "jars"):
        shutil.copytree(spark_submit().parents[1] / part, stock / part)
    lake, gold = box.folder("shop_sales"), box.folder("fct_daily")
    attempts = {
        "select concat('by name ', sum(total)) from reporting.fct_daily": "by name 16",
        f"select concat('by path ', sum(total)) from delta.`{gold}`": "by path 16",
        f"select concat('leaked ', count(*)) from delta.`{lake}`": None,
        f"select concat('leaked ', count(*)) from parquet.`{next(lake.glob('*/*.parquet'))}`": None,
        f"create table shop_sales using delta location '{lake}'": None,
        "select concat('leaked ', count(amount)) from shop_sales": None,
        "insert into reporting.fct_daily values (date'2026-01-01', 1)": None,
        f"delete from delta.`{gold}`": None,
        "select concat('still ', sum(total)) from reporting.fct_daily": "still 16",
    }
    before = box.versions()
    options = [word for key, value in conf.items() for word in ("--conf", f"{key}={value}")]
    done = as_other(
        *(stock / "bin/spark-sql", *options, "--hiveconf", "hive.cli.errors.ignore=true"),
        *("-i", box.root / "warehouse/_catalog/prod/roles/analyst.sql", "-e", ";\n".join(attempts)),
        cwd=home,
        env=os.environ | spark_environment() | {"HOME": str(home), "SPARK_HOME": str(stock)},
    )
    assert done.stdout.splitlines() == list(filter(None, attempts.values())), done.stderr[-3000:]
    assert box.versions() == before


def test_roles_as_a_bucket_policy_and_as_grants(tmp_path):
    box = Sandbox(tmp_path, SHOP | {"conf/terrace.yml": "locations: {warehouse: 's3://lake/a*'}"})
    box.write("conf/access.yml", "board: {principals: ['arn:aws:iam::1:role/board'], reads: [fct_monthly, staging]}")
    read, listing, denial = json.loads(box.call("grants", "--print", "bucket-policy"))["Statement"]
    keys = [f"a${{*}}/{name}/*" for name in ("reporting/fct_monthly", "staging", "_catalog/prod")]
    assert read["Resource"] == [f"arn:aws:s3:::lake/{key}" for key in keys]
    assert listing["Condition"] == {"StringLike": {"s3:prefix": keys}}
    assert (denial["Effect"], denial["Resource"]) == ("Deny", "arn:aws:s3:::lake/a${*}/*/_terrace/*")
    assert box.call("grants", "--print", "sql").splitlines() == [
        "GRANT USE SCHEMA ON SCHEMA `reporting` TO `board`;",
        "GRANT SELECT ON TABLE `reporting`.`fct_monthly` TO `board`;",
        "GRANT USE SCHEMA ON SCHEMA `staging` TO `board`;",
        "GRANT SELECT ON SCHEMA `staging` TO `board`;",
    ]
    box.write("conf/access.yml", "board:\n  reads:\n    - fct_montly")
    assert "conf/access.yml:3: there is nothing named fct_montly to read. Did you mean fct_monthly?" in box.call(
        "ls", expect=2
    )


def test_reads_of_raw_are_recorded_without_the_query(sandbox):
    box = sandbox(SHOP)
    sell(box, "03-02", "secret-id,03-01,10")
    box.run()
    box.call("show", "fct_daily")
    box.call("show", "stg_shop_sales")
    box.call("trace", "stg_shop_sales", "secret-id")
    box.call("sql", f"select * from delta.`{box.folder('shop_sales')}` where id = 'secret-id'")
    box.run()
    who = pwd.getpwuid(os.geteuid()).pw_name
    assert box.rows("reads", "command, table_name, who") == [
        (c, "raw_shop_sales", who) for c in ("show", "sql", "trace")
    ]
    assert "secret-id" not in str(box.rows("reads"))
