"""Starting, finding and talking to Spark."""
