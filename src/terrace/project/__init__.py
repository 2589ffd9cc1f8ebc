"""A project's files, read into a graph of tables. Nothing here starts Spark or runs a job."""
