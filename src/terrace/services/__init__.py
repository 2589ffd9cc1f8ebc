"""The processes of `terrace up`: Airflow and a warm Spark server, on loopback."""
