"""The tools under test: the project that each is given, and its commands."""
