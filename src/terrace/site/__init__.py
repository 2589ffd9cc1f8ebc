"""The project as static pages. They are made from code and stored state, and never from rows."""
