"""Lengths of time and moments, as people write them."""

from __future__ import annotations

import re
from datetime import UTC, datetime

from graphmind.errors import UsageError

_UNITS = {
    "": 1,
    **dict.fromkeys(("ms", "msec", "millisecond"), 1),
    **dict.fromkeys(("s", "sec", "second"), 1000),
    **dict.fromkeys(("m", "min", "minute"), 60_000),
    **dict.fromkeys(("h", "hr", "hour"), 3_600_000),
    **dict.fromkeys(("d", "day"), 86_400_000),
    **dict.fromkeys(("w", "wk", "week"), 604_800_000),
}
_PART = re.compile(r"([0-9]{1,13}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})\s*([a-z]*)\s*")
_MAX_MS = 1000 * 365 * _UNITS["d"]


def duration_ms(written: str) -> int:
    """`30m`, `1.5 hours` or `1d 12h`. A bare number counts milliseconds, as it does in mpg."""
    text = written.strip().lower() if len(written) <= 100 else ""
    parts = [(number, unit if unit in _UNITS else unit.removesuffix("s")) for number, unit in _PART.findall(text)]
    if (
        not parts
        or _PART.sub("", text)
        or any(unit not in _UNITS or (not unit and len(parts) > 1) for _, unit in parts)
    ):
        raise UsageError(f"{written[:80]!r} is not a length of time such as 30m, 2h, 7d or 1w")
    return min(round(sum(float(number) * _UNITS[unit] for number, unit in parts)), _MAX_MS)


def moment_ms(written: int | str, *, end_of_day: bool = False) -> int:
    """Milliseconds since 1970, or an ISO 8601 date or time, which is in UTC unless it says otherwise."""
    if isinstance(written, int) or (written.strip().isdecimal() and 8 < len(written.strip()) < 16):
        return int(written)
    text = written.strip().upper().replace("/", "-")
    try:
        moment = datetime.fromisoformat(text)
        start = round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
    except (ValueError, OverflowError):
        raise UsageError(f"{written[:80]!r} is not a date such as 2026-03-31 or 2026-03-31T14:00Z") from None
    return start + (_UNITS["d"] - 1) * (end_of_day and len(text) <= 10)


def ago(then: int, now: int) -> str:
    unit = next((it for it in "dhms" if now - then >= _UNITS[it]), None)
    return f"{(now - then) // _UNITS[unit]}{unit} ago" if unit else "just now"
