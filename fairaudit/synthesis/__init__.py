"""Generates synthetic rows and measures their quality. `fairaudit.config.generators` lists the generators."""
