"""Each prints a table for people and then, as its last line, one JSON object."""
