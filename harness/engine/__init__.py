"""One run's loop, and the scheduling of many runs on an executor."""
