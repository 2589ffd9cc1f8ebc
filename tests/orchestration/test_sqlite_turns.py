import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import create_engine

import terrace.services.sqlite_turns  # noqa: F401


def test_no_other_process_writes_between_a_savepoints_read_and_its_write(tmp_path):
    file = tmp_path / "airflow.db"
    with closing(sqlite3.connect(file, timeout=0, autocommit=True)) as scheduler:
        scheduler.executescript("pragma journal_mode = wal; create table runs (id)")
        with create_engine(f"sqlite:///{file}").begin() as backfill, backfill.begin_nested():
            backfill.exec_driver_sql("select * from runs").all()
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                scheduler.execute("insert into runs values ('scheduled')")
            backfill.exec_driver_sql("insert into runs values ('backfill')")

        assert scheduler.execute("select id from runs").fetchall() == [("backfill",)]
