"""The constraints that real rows keep among their columns, and how synthetic rows are made to keep them too.

`discovery.py` finds them, with one module for each kind. `row_constraints.py` applies them to any generator's rows.
"""
