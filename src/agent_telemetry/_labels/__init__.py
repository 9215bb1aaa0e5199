"""Turns a Detection into keys and values, and puts them on log records."""
