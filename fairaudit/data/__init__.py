"""Sources, the meaning of their values, preprocessing and writing."""
