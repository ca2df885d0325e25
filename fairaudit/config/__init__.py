"""The experiment, as frozen and validated structs. Files, flags and keyword arguments all make the same object."""
