"""Machines and fabrics as data, and their detection from Nodes."""
