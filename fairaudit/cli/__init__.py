"""The `fairaudit` program, whose commands and flags are derived from the schema.

`main` starts it, `app` parses the arguments, and `dispatch` runs the command and delivers its report.
"""
