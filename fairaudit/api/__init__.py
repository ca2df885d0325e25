"""The public functions, one per command. They join the stages."""
