"""What is stale, and why. Plain Python over stored state, with no JVM."""
