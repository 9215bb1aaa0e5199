"""Finds out which agent drives this process."""
