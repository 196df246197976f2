"""The API client, and what both the operator and the CLI ask of a cluster."""
