"""Explains a training job that hung, crashed or is slow, from what it has left behind."""
