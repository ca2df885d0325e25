"""The public functions, with one module for each command.

Each reads a `Request`, runs the stages that the command needs, and returns a report.
"""
