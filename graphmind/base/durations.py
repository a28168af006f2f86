"""Lengths of time and moments, as people write them."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

from graphmind.base.errors import UsageError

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
_MONTHS = re.compile(r"[0-9]\s*M\b")
_MAX_MS = 1000 * 365 * _UNITS["d"]
# As milliseconds these lie in 1970 to 1973. Smaller numbers pass, since programs write 1 or 1000 for "long ago".
_NOT_EPOCH_MS = range(10**7, 10**11)


def duration_ms(written: str, *, bare_is_ms: bool = False) -> int:
    """`30m`, `1.5 hours` or `1d 12h`. Only 0 needs no unit, except on mpg's command line, which means milliseconds."""
    text = written.strip().lower() if len(written) <= 100 else ""
    parts = [(number, unit if unit in _UNITS else unit.removesuffix("s")) for number, unit in _PART.findall(text)]
    if (
        not parts
        or _PART.sub("", text)
        or any(unit not in _UNITS or (not unit and len(parts) > 1) for _, unit in parts)
    ):
        raise UsageError(f"{written[:80]!r} is not a length of time such as 30m, 2h, 7d or 1w")
    if not parts[0][1] and float(text) and not bare_is_ms:
        raise UsageError(f"the length of time {text} needs a unit: {text}d for days, or w, h, m, s or ms")
    if _MONTHS.search(written) and not bare_is_ms:
        raise UsageError(f"{written!r} could be minutes or months; write minutes as m, and months in days, as in 90d")
    return min(round(sum(float(number) * _UNITS[unit] for number, unit in parts)), _MAX_MS)


def timestamp_ms(written: int | str) -> int:
    """A time in an imported file: milliseconds since 1970, or ISO 8601, which is in UTC unless it says otherwise."""
    if _is_number(written):
        return int(written)
    moment = _parse_moment(str(written))
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)


def time_bound_ms(written: int | str, *, upper: bool) -> int:
    """An end of a range that a user gives. It is in local time unless it names a zone, and a date is the whole day."""
    if _is_number(written):
        return checked_epoch_ms(int(written), "a time")
    text = str(written).strip()
    moment = _parse_moment(text)
    try:
        if upper and len(text) <= len("2026-03-31"):
            # A day on which the clocks change does not have 24 hours.
            return round((moment + timedelta(days=1)).timestamp() * 1000) - 1
        return round(moment.timestamp() * 1000)
    except (OverflowError, ValueError, OSError):
        # The first and last days of the calendar, which stand for no bound.
        return timestamp_ms(text)


def checked_epoch_ms(number: int, name: str) -> int:
    if number in _NOT_EPOCH_MS:
        raise UsageError(
            f"{name} counts milliseconds since 1970, and {number} looks like seconds, a date or a length of time"
        )
    return number


def _is_number(written: int | str) -> bool:
    """Eight digits are a date, such as 20260331."""
    return isinstance(written, int) or (written.strip().isdecimal() and 8 < len(written.strip()) < 16)


def _parse_moment(written: str) -> datetime:
    try:
        return datetime.fromisoformat(written.strip().upper().replace("/", "-"))
    except (ValueError, OverflowError):
        raise UsageError(f"{written[:80]!r} is not a date such as 2026-03-31 or 2026-03-31T14:00Z") from None


def ago(then: int, now: int) -> str:
    unit = next((it for it in "dhms" if now - then >= _UNITS[it]), None)
    return f"{(now - then) // _UNITS[unit]}{unit} ago" if unit else "just now"
