"""Finds the bad nodes of a fleet by testing them in pairs."""
