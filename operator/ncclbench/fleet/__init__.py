"""Scans and schedules: which benchmarks to run, and what their results say together."""
