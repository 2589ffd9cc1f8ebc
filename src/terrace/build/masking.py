"""Masks, as Spark SQL."""

import hashlib

_BLOCK = hashlib.sha256().block_size
REDACTED = "[redacted]"


def keyed_hash(value: str, key: str) -> str:
    """HMAC-SHA-256 of the value's text, in hex. Spark has the hash but not the construction."""
    secret = key.encode()
    padded = (hashlib.sha256(secret).digest() if len(secret) > _BLOCK else secret).ljust(_BLOCK, b"\0")
    inner, outer = (bytes(byte ^ pad for byte in padded).hex() for pad in (0x36, 0x5C))
    text = f"cast(cast({value} as string) as binary)"
    return f"sha2(concat(X'{outer}', unhex(sha2(concat(X'{inner}', {text}), 256))), 256)"


def redacted(value: str) -> str:
    return f"if({value} is null, null, '{REDACTED}')"
