import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.servers import LOOPBACK, free_port
from tests.shop import SHOP, SOURCE, at_least_zero, sell


@pytest.fixture
def events(monkeypatch):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer((LOOPBACK, 0), Collector) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("OPENLINEAGE_URL", f"http://{LOOPBACK}:{server.server_port}")
        monkeypatch.setenv("no_proxy", LOOPBACK)
        yield received
        server.shutdown()


def test_lineage_events_and_status_say_what_was_built_and_what_was_refused(sandbox, events):
    box = sandbox(SHOP | {"expectations/fct_daily.yml": at_least_zero("total")})
    sell(box, "03-01", "1,03-01,-10", "2,03-01,1")
    box.run(expect=1)
    box.run(expect=1)
    assert [(event["job"]["name"], event["eventType"]) for event in events] == [
        ("raw.raw_shop_sales", "START"),
        ("raw.raw_shop_sales", "COMPLETE"),
        ("staging.stg_shop_sales", "START"),
        ("staging.stg_shop_sales", "COMPLETE"),
        ("reporting.fct_daily", "START"),
        ("reporting.fct_daily", "FAIL"),
    ]
    start, end = events[2:4]
    assert start["run"]["runId"] == end["run"]["runId"] != events[0]["run"]["runId"]
    assert [each["name"] for each in end["inputs"]] == [str(box.folder("shop_sales"))]
    assert end["outputs"][0]["outputFacets"]["outputStatistics"]["rowCount"] == 2

    status = [(each["table"], each["status"], each["rows"]) for each in json.loads(box.call("status", "--json"))]
    assert status[1:3] == [("stg_shop_sales", "fresh", 2), ("fct_daily", "refused", None)]


def test_an_endpoint_that_is_down_does_not_fail_a_run(sandbox, monkeypatch, caplog):
    monkeypatch.setenv("OPENLINEAGE_URL", f"http://{LOOPBACK}:{free_port()}")
    monkeypatch.setenv("no_proxy", LOOPBACK)
    box = sandbox(SHOP)
    sell(box, "03-01", "1,03-01,10")
    assert box.run("raw")["raw_shop_sales"].status == "built"
    assert "not sent" in caplog.text


def test_a_file_that_no_pattern_matches_is_named(sandbox):
    box = sandbox({SOURCE: SHOP[SOURCE]})
    sell(box, "03-01", "1,03-01,10")
    box.deliver("shop/readme.txt", "Not data.")
    assert "No source" not in box.call("run") + box.call("status")
    box.deliver("shop/1 March/sales.csv", "id,sold,amount")
    for command in ("run", "status"):
        assert "matches 1 file in the landing folder, such as shop/1 March/sales.csv" in box.call(command)
