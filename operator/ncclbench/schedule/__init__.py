"""When a schedule is due, and whether its latest run is a regression."""
