"""Data: the agents and CI providers that we know, and the ways to look them up."""
