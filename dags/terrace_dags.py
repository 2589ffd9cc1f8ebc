"""Airflow DAGs made from the project's graph: one for each domain, and one for maintenance."""

from terrace.airflow import make_dags

globals().update(make_dags(__file__))
