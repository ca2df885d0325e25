"""The definitions of the metrics, with one module for each family of them. `catalogue` lists them all."""
