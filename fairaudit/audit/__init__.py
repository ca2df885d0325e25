"""Measures how groups fare, from one count of the data.

`count` reads the source, `read_observations` gives the columns their roles, `group_stats` adds up each group, and
`build` runs the metrics of `catalogue` to make the `Audit` of `result`. A unit is any set of people that gets
figures: everyone, a group, or several groups pooled.
"""
