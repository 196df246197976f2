"""What a cluster lacks for a benchmark."""
