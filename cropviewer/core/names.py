"""When a name that someone typed is the name of a file."""

from unicodedata import normalize


def folded(name: str) -> str:
    """Without letter case, and with accents in one form: macOS may store é as e and a mark."""
    return normalize("NFC", name.casefold())
