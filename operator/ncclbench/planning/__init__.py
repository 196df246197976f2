"""From a spec and its nodes to a plan, with every default filled in."""
