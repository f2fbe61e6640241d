"""The record of all runs. This is the only package that imports MLflow."""
