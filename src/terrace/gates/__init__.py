"""Gates: judge a candidate table with Great Expectations before anyone can read it."""
