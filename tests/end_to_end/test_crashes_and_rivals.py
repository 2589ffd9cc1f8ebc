import os
import random
import resource
import signal
import subprocess
import time

import pytest

from tests.engine.history import DAYS, PROJECT, Model
from tests.sandbox import TERRACE, Sandbox
from tests.shop import sell, totals

pytestmark = pytest.mark.slow
KILLS = 20


class Shop:
    def __init__(self, root):
        self.box, self.model, self.chance, self.good = Sandbox(root, PROJECT), Model(), random.Random(4), []
        self.rows_sent = 0

    def deliver(self):
        delivered = f"{4 + len(self.good) // 28:02}-{1 + len(self.good) % 28:02}"
        keys = self.chance.sample("abcdefgh", 3)
        sales = self.model.sent[delivered] = {key: (self.chance.choice(DAYS), len(self.good) + 1) for key in keys}
        sell(self.box, delivered, *(f"{key},{sold},{amount}" for key, (sold, amount) in sales.items()))
        self.good.append(self.model.tables())
        self.rows_sent += len(sales)

    def start(self):
        return subprocess.Popen(
            [TERRACE, "run"], cwd=self.box.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
        )

    def assert_every_table_is_whole(self):
        for table in self.good[-1]:
            assert totals(self.box, table) in [tables[table] for tables in self.good]

    def assert_equal_to_a_rebuild(self):
        assert {table: totals(self.box, table) for table in self.good[-1]} == self.good[-1]
        assert len(self.box.rows("shop_sales")) == self.rows_sent


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """On the warm server, so that most of a run is spent writing and not starting."""
    shop = Shop(tmp_path_factory.mktemp("shop"))
    assert shop.box.command("up", "--no-airflow").returncode == 0
    try:
        shop.deliver()
        assert shop.box.command("run").returncode == 0
        yield shop
    finally:
        shop.box.command("down")


def test_kill_9_at_random_moments(shop):
    shop.deliver()
    started = time.monotonic()
    assert shop.box.command("run").returncode == 0
    duration, killed, moved = time.monotonic() - started, 0, set()
    while killed < KILLS:
        shop.deliver()
        before, process = shop.box.versions(), shop.start()
        try:
            process.communicate(timeout=shop.chance.uniform(0.05, 1) ** 0.5 * duration)
            assert process.returncode == 0
            duration *= 0.9
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            killed += 1
            moved.add(sum(before.get(table) != version for table, version in shop.box.versions().items()))
        shop.assert_every_table_is_whole()
    print(f"{killed} kills; numbers of commits made before a kill: {sorted(moved)}")
    assert len(moved) > 1
    assert shop.box.command("run").returncode == 0
    shop.assert_equal_to_a_rebuild()


def test_two_runs_at_once_neither_lose_nor_double_a_row(shop):
    for _ in range(3):
        shop.deliver()
        rivals = [shop.start(), shop.start()]
        time.sleep(shop.chance.uniform(0, 2))
        shop.deliver()
        rivals.append(shop.start())
        assert [rival.communicate() and rival.returncode for rival in rivals] == [0, 0, 0]
        shop.assert_equal_to_a_rebuild()


def test_a_write_that_fails_exits_3_and_the_next_run_completes(shop):
    shop.deliver()
    limited = shop.box.command("run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)))
    assert limited.returncode == 3
    assert "storage failed" in limited.stderr
    assert "Traceback" not in limited.stderr
    shop.assert_every_table_is_whole()
    assert shop.box.command("run").returncode == 0
    shop.assert_equal_to_a_rebuild()


def test_a_run_in_its_own_jvm_can_be_killed_too(shop):
    shop.box.command("down")
    shop.deliver()
    process = shop.start()
    assert any(line.startswith(b"stg_shop_sales: built") for line in process.stdout)
    os.kill(process.pid, signal.SIGKILL)
    process.communicate()
    shop.assert_every_table_is_whole()
    assert shop.box.command("run").returncode == 0
    shop.assert_equal_to_a_rebuild()
