"""The server side of HTTP: name the caller of each request, and count the request at its end."""
