"""Keeps the import paths of earlier releases working. Nothing else in ncclbench uses it."""
