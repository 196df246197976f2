"""Keeps the import paths of earlier releases working. Only the package's `__init__` uses it."""
