"""Runs a benchmark or a scan from the command line, through the operator's own passes and with no CRD."""
