"""Works out what a source's columns mean: their roles, types and spellings, and the preprocessing steps.

`loading` turns a `Source` into a `Table`, which audits and models read. `checks` looks for signs of a misreading.
"""
