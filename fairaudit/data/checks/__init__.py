"""The input checks that look at a source's rows and values."""
