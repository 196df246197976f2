"""What is kept of a fleet after its Nodes and scans are gone, and what is made of that."""
