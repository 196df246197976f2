"""What is known of a node: its record, its mark and the state that follows from them."""
