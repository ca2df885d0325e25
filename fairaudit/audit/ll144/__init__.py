"""The preset for New York City's Local Law 144, which holds a hiring audit to that rule's categories and tables."""
