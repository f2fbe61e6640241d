"""Built-in tasks. Each has its own entry point."""
