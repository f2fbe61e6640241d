"""Built-in encodings. Each has its own entry point."""
