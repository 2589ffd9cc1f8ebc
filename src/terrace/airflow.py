"""What a DAG file imports."""

from terrace.orchestration.dags import make_dags, task_group

__all__ = ["make_dags", "task_group"]
