import os
import tempfile

# Importing Airflow writes its settings to this folder, which is otherwise in the user's home.
_home = tempfile.TemporaryDirectory(prefix="airflow-")
os.environ["AIRFLOW_HOME"] = _home.name
os.environ["AIRFLOW__CORE__LOAD_EXAMPLES"] = "False"
