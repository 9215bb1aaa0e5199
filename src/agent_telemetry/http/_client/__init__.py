"""The client side of HTTP: the headers, the hosts that get them, and a hook for each library."""
