"""Tests the nodes of a job from inside it. One node leads the scan, and each runs its own ranks."""
