"""Lists of names for messages."""

from collections.abc import Iterable


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [f"'{name if len(name) <= 80 else name[:79] + '…'}'" for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most:,} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))
