"""Judges audits against the user's rules, waivers and baseline.

`checks.run_checks` makes a check for each rule and group, and `verdicts.judge` gives each one its verdict.
"""
