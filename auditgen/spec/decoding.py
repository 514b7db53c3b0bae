"""Bytes to text, for specs and data files alike."""

from charset_normalizer import CharsetMatch, from_bytes

# Other code pages cannot be told apart reliably, so they take the `encoding` key.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(content: bytes) -> CharsetMatch | None:
    """A byte-order mark decides; then UTF-8 if it is valid; then Windows-1252."""
    # Sampling one character turns off the guess by language, which takes some UTF-8 for cp1252.
    return from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
