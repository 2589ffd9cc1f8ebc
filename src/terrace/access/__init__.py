"""Turns the roles of `conf/access.yml` into what storage, or a catalog, enforces."""
