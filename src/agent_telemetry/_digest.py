"""The short hash that stands for a raw value: a conversation's id, or a url."""

import sys

# `hashlib` loads OpenSSL, which costs half as much as our whole import. CPython's `random` avoids
# it in the same way.
try:
    if sys.version_info >= (3, 12):
        from _sha2 import sha256
    else:
        from _sha256 import sha256
except ImportError:  # Some builds leave those out.
    from hashlib import sha256


def short_hash(text: str) -> str:
    """The first 16 hex digits of its SHA-256."""
    return str(sha256(text.encode(errors="surrogatepass")).hexdigest()[:16])
