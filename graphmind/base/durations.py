"""Parses lengths of time and dates as people write them, and formats an age."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta

from graphmind.base.errors import UsageError

_MS_PER_UNIT = {
    "": 1,
    **dict.fromkeys(("ms", "msec", "millisecond"), 1),
    **dict.fromkeys(("s", "sec", "second"), 1000),
    **dict.fromkeys(("m", "min", "minute"), 60_000),
    **dict.fromkeys(("h", "hr", "hour"), 3_600_000),
    **dict.fromkeys(("d", "day"), 86_400_000),
    **dict.fromkeys(("w", "wk", "week"), 604_800_000),
}
# This matches one number with its unit, such as the `1d` in `1d 12h`.
_PART = re.compile(r"([0-9]{1,13}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})\s*([a-z]*)\s*")
# A capital M after a number may mean months rather than minutes.
_MONTHS = re.compile(r"[0-9]\s*M\b")
# A longer duration is cut to these 1,000 years.
_MAX_MS = 1000 * 365 * _MS_PER_UNIT["d"]
# Read as milliseconds, these numbers are times in 1970 to 1973, so the user must have meant another unit. Smaller
# numbers are accepted, because programs write 1 or 1000 for "long ago".
_NOT_EPOCH_MS = range(10**7, 10**11)


def duration_ms(value: str, *, bare_is_ms: bool = False) -> int:
    """Parse a duration such as `30m`, `1.5 hours` or `1d 12h`, and return it in milliseconds.

    Every number except 0 needs a unit. With `bare_is_ms`, a number without a unit counts milliseconds, as it does in
    the search tool mpg.
    """
    text = value.strip().lower() if len(value) <= 100 else ""
    parts = [(number, unit if unit in _MS_PER_UNIT else unit.removesuffix("s")) for number, unit in _PART.findall(text)]
    if (
        not parts
        or _PART.sub("", text)
        or any(unit not in _MS_PER_UNIT or (not unit and len(parts) > 1) for _, unit in parts)
    ):
        raise UsageError(f"{value[:80]!r} is not a length of time such as 30m, 2h, 7d or 1w")
    _, first_unit = parts[0]
    if not first_unit and float(text) and not bare_is_ms:
        raise UsageError(f"the length of time {text} needs a unit: {text}d for days, or w, h, m, s or ms")
    if _MONTHS.search(value) and not bare_is_ms:
        raise UsageError(f"{value!r} could be minutes or months; write minutes as m, and months in days, as in 90d")
    return min(round(sum(float(number) * _MS_PER_UNIT[unit] for number, unit in parts)), _MAX_MS)


def timestamp_ms(value: int | str) -> int:
    """Parse a time from an imported file, and return it as milliseconds since 1970.

    The value is either such a number or an ISO 8601 time. A time without a zone is taken as UTC.
    """
    if _is_epoch_ms(value):
        return int(value)
    moment = _parse_datetime(str(value))
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)


def time_bound_ms(value: int | str, *, upper: bool) -> int:
    """Parse the lower or the upper bound of a time range, and return it as milliseconds since 1970.

    A time without a zone is taken as local time. A bound that is only a date includes that whole day.
    """
    if _is_epoch_ms(value):
        return check_epoch_ms(int(value), "a time")
    text = str(value).strip()
    moment = _parse_datetime(text)
    try:
        if upper and len(text) <= len("2026-03-31"):
            # A day on which the clocks change does not have 24 hours.
            return round((moment + timedelta(days=1)).timestamp() * 1000) - 1
        return round(moment.timestamp() * 1000)
    except (OverflowError, ValueError, OSError):
        # The first and last days of the calendar have no local time. Users write them to mean no bound.
        return timestamp_ms(text)


def check_epoch_ms(number: int, name: str) -> int:
    """Return the number, or raise `UsageError` if it is implausible as milliseconds since 1970."""
    if number in _NOT_EPOCH_MS:
        raise UsageError(
            f"{name} counts milliseconds since 1970, and {number} looks like seconds, a date or a length of time"
        )
    return number


def _is_epoch_ms(value: int | str) -> bool:
    """Return whether a time is given in milliseconds. A string of eight digits is a date, such as 20260331."""
    return isinstance(value, int) or (value.strip().isdecimal() and 8 < len(value.strip()) < 16)


def _parse_datetime(value: str) -> datetime:
    try:
        return datetime.fromisoformat(value.strip().upper().replace("/", "-"))
    except (ValueError, OverflowError):
        raise UsageError(f"{value[:80]!r} is not a date such as 2026-03-31 or 2026-03-31T14:00Z") from None


def ago(then: int, now: int) -> str:
    """Format the time between two timestamps in milliseconds, as in `3h ago`."""
    unit = next((unit for unit in "dhms" if now - then >= _MS_PER_UNIT[unit]), None)
    return f"{(now - then) // _MS_PER_UNIT[unit]}{unit} ago" if unit else "just now"
