"""A short hash, which we use in place of a raw conversation id or url."""

import sys

# `hashlib` loads OpenSSL, which costs half as much as our whole import. So we try CPython's
# built-in modules first, as its own `random` module does.
try:
    if sys.version_info >= (3, 12):
        from _sha2 import sha256
    else:
        from _sha256 import sha256
except ImportError:  # Some builds of Python leave the built-in modules out.
    from hashlib import sha256


def short_hash(text: str) -> str:
    """Return the first 16 hex digits of the text's SHA-256."""
    return str(sha256(text.encode(errors="surrogatepass")).hexdigest()[:16])
