"""Reads nccl-tests logs: tables, facts about the run, and the signatures of failures."""
