"""Every remedy, tried on the same rows."""
