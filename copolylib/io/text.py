"""Decoding of text files."""

from bs4 import UnicodeDammit


def decode_text(content: bytes) -> str:
    """Decode text by its byte-order mark or, without one, as UTF-8, cp1252 or Latin-1.

    Parameters
    ----------
    content : bytes
        A file's content. Binary content doesn't raise: test the result for NUL characters.

    Returns
    -------
    str
        Without a byte-order mark, and with its line endings unchanged.
    """
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"])
    return (decoded.unicode_markup or "").lstrip("\ufeff")
