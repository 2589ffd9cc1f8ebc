"""Strict conversion of text: a value converts exactly, or fails with a reason."""
