"""Finds one person in the warehouse's files, and takes them out. No JVM is needed here."""
