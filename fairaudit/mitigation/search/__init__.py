"""The search for the rows that bring the models to a target."""
