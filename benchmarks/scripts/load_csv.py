"""Spark's own CSV reader into Delta, every column as text: SOURCE TABLE."""

import sys

from pyspark.sql import SparkSession

if __name__ == "__main__":
    source, table = sys.argv[1:]
    rows = SparkSession.builder.getOrCreate().read.csv(source, header=True, escape='"')
    # Delta takes names with spaces only in a mapped table.
    rows.write.option("delta.columnMapping.mode", "name").save(table, "delta")
