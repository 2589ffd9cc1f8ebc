"""One table at a time: compute it, validate it, commit it."""
