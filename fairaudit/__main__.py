"""Runs the command line for `python -m fairaudit`."""

from fairaudit.cli.main import main

main()
