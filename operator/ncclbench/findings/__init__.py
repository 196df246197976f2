"""Every reason and finding: its outcome, whether it may accuse a node, and its remedy."""
