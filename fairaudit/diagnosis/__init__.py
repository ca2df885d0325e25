"""Where a gap comes from: proxies, contributions, surrogates and hidden subgroups."""
