"""The operator's process: its watches, queue, lease, metrics and messages."""
