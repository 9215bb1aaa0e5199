"""Runs real agents against a scripted model, and checks what the library detects under them."""
