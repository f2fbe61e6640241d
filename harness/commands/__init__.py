"""What each command does, for Python callers and for the command line alike."""
