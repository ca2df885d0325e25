"""The search for the weights or rows that bring the models to a target. Start reading at `search.py`."""
