"""Keeps the secrets that this process has read out of its messages."""

# Hiding a shorter value would garble every message, and protect nothing.
_SHORTEST_HIDDEN = 4
_hidden: set[str] = set()


def hide(secret: str) -> None:
    if len(secret) >= _SHORTEST_HIDDEN:
        _hidden.add(secret)


def redacted(text: str) -> str:
    for secret in sorted(_hidden, key=len, reverse=True):
        text = text.replace(secret, "***")
    return text
