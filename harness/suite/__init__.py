"""From a TOML file to a validated suite, and from that to a list of runs."""
