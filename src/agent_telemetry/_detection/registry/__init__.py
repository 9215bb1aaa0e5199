"""The data on known agents, apps and CI providers, and the indexes for looking them up."""
