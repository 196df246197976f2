"""The commands. Those that need a cluster import its client only when they run."""
