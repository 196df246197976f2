"""Turns logs, dumps and pods into the signs of one job."""
