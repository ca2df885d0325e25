"""The input checks that look at rows and values, for tables of counts, repeated people and favorable values."""
