"""From a log and what was asked for to an outcome."""
