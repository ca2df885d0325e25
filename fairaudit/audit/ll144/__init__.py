"""The preset for New York City's Local Law 144."""
