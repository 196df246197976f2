"""The commands that start a plan's ranks."""
