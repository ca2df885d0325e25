"""The command line, whose commands and flags are derived from the schema."""
