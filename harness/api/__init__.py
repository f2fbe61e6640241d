"""The contracts between the harness and its plugins. Import these names from `harness` itself."""
