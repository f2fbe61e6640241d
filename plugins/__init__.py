"""The built-in plugins, installed as `harness_plugins`."""
