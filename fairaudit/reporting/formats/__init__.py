"""One module for each format in which a report is drawn."""
