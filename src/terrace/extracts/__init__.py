"""A table's rows as files for people outside the warehouse. No JVM is needed here."""
