"""What a scan's tests show of each node and each link."""
