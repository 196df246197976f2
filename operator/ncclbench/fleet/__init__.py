"""Scans: which nodes to pair, and who is to blame."""
