"""Turns a staging job into its columns and the conversions that failed."""
