"""Airflow DAGs made from the project's graph. Parsing them imports neither Spark nor Great Expectations."""
