"""Whole operations on a project, shared by the command line and Airflow."""
