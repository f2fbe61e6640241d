"""The shipped suites, installed as `harness_suites`."""
