"""What terrace adds to Airflow. Every Airflow process loads this file, so it imports little."""

from airflow.plugins_manager import AirflowPlugin

from terrace.orchestration.data_docs import DOCS_PATH, serve
from terrace.orchestration.timetable import DomainTimetable


class TerracePlugin(AirflowPlugin):
    name = "terrace"
    timetables = [DomainTimetable]
    fastapi_apps = [{"name": "Data Docs", "app": serve, "url_prefix": DOCS_PATH}]
