"""The metrics, one module for each family. `catalogue` lists them all."""
