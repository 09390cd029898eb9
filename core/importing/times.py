"""Times, time zones and durations, as cameras, loggers and people write them."""

import re
from bisect import bisect
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import dateutil.parser
import numpy as np

from ...errors import UserError
from ..arrays import Array

DAY_S = 86_400
_MAX_OFFSET_S = 100 * 365 * DAY_S
_LEAP_SECONDS_IN_2005 = 13
_LATER_LEAP_MONTHS = ((2006, 1), (2009, 1), (2012, 7), (2015, 7), (2017, 1))
_EXIF_DATE = re.compile(r"^(\d{4}):(\d\d):(\d\d)")
_DATE_AND_CLOCK = re.compile(
    r"(.*?)(?:(?<=\d)T|[\s_,]*)(?<!\d)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])m\b)?(.*)",
    re.IGNORECASE,
)
_ZONE = re.compile(r"(?:utc|gmt)?\s*([+-]?)\s*(\d\d?(?:\.\d+)?)(?:[:h]?(\d\d))?\s*h?")
_UNITS_S = {"d|days?": DAY_S, "h|hrs?|hours?": 3600, "m|mins?|minutes?": 60, "s|secs?|seconds?|": 1}
_DURATION = re.compile("".join(rf"(?:(\d+(?:\.\d+)?)\s*(?:{unit})\s*)?" for unit in _UNITS_S))


class _GpsTime(tzinfo):
    """GPS time has no leap seconds, so it is a zone a few seconds ahead of UTC."""

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        if moment is None:
            return None
        later = bisect(_LATER_LEAP_MONTHS, (moment.year, moment.month))
        return timedelta(seconds=_LEAP_SECONDS_IN_2005 + later)

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> str:
        return "GPS"


GPS_TIME = _GpsTime()


@lru_cache
def read_zone(text: str) -> tzinfo | None:
    """Read +4, UTC-03:30, Indian/Reunion or GPS. Anything else gives None."""
    plain = text.strip().lower().replace("−", "-")
    if plain in ("z", "utc", "gmt", "gps", "gpst"):
        return GPS_TIME if plain.startswith("gps") else UTC
    with suppress(ValueError, OSError, ZoneInfoNotFoundError):
        if match := _ZONE.fullmatch(plain):
            size = timedelta(hours=float(match[2]), minutes=int(match[3] or 0))
            return timezone(-size if match[1] == "-" else size)
        return ZoneInfo(text.strip())
    return None


def chosen_zone(text: str | None, parameter: str) -> tzinfo | None:
    """Read the zone that the user typed, if any."""
    zone = read_zone(text) if text else None
    if text and zone is None:
        raise UserError(
            f"{parameter} must be a time zone such as +4, -03:30, Indian/Reunion or GPS, "
            f"not '{text}'."
        )
    return zone


def read_time(text: str, day_first: bool = True, day: date | None = None) -> datetime | None:
    """Read a date and time, or a time alone on a given day. Anything else gives None."""
    text = _EXIF_DATE.sub(r"\1-\2-\3", text.strip())
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if not (match := _DATE_AND_CLOCK.fullmatch(text)):
        return None
    date_text, hour, minute, second, half, zone_text = match.groups()
    day = _read_date(date_text, day_first) if date_text else day
    zone = read_zone(zone_text) if zone_text else None
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    seconds = float((second or "0").replace(",", "."))
    if day is None or (zone_text and zone is None) or hours > 23 or int(minute) > 59:
        return None
    return datetime.combine(day, time(hours, int(minute)), zone) + timedelta(seconds=seconds)


def epoch_s(moment: datetime | None, zone: tzinfo | None) -> float:
    """Return seconds since 1970. A time that states no zone is in `zone`, or else UTC."""
    if moment is None:
        return np.nan
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone or UTC)).timestamp()


def read_offset_s(text: str | None) -> float:
    """Read the clock offset: seconds, h:mm:ss, or days, hours, minutes and seconds with units."""
    plain = (text or "0").strip().lower().replace("−", "-").replace(",", ".")
    size = re.sub(r"^[+-]\s*", "", plain)
    match = _DURATION.fullmatch(re.sub(r"(\d+):(\d\d):(\d\d)", r"\1h\2m\3", size))
    if match and size:
        parts = zip(match.groups("0"), _UNITS_S.values(), strict=True)
        seconds = sum(float(count) * unit_s for count, unit_s in parts)
        # 1h30 and 1:30 mean minutes to some people and seconds to others.
        if seconds < _MAX_OFFSET_S and not re.search(r"[dh]\s*[\d.]+$", size):
            return -seconds if plain.startswith("-") else seconds
    raise UserError(
        f"CLOCK_OFFSET must be seconds, h:mm:ss, or a time with all its units, such as -90, "
        f"-0:01:30 or -1m 30s, not '{text}'."
    )


def shown_offset(seconds: float) -> str:
    """Write a duration as CLOCK_OFFSET takes it."""
    minutes, rest_s = divmod(round(abs(seconds), 3), 60)
    hours, minutes = divmod(int(minutes), 60)
    clock = f"{hours}:{minutes:02}:{rest_s:06.3f}".removesuffix(".000")
    return f"{'-' if seconds < 0 else '+'}{clock}"


def shown_span(times_s: Array) -> str:
    """Write the first and last of some times."""
    ends = np.array([np.nanmin(times_s), np.nanmax(times_s)]).astype("datetime64[s]")
    return " to ".join(str(end).replace("T", " ") for end in ends) + " UTC"


def iso_texts(times_s: Array, is_utc: Array) -> Array:
    """Write times to the microsecond, with a Z where they are known to be UTC."""
    known = np.isfinite(times_s)
    stamps = np.round(np.where(known, times_s, 0) * 1e6).astype("datetime64[us]")
    texts = np.char.add(np.datetime_as_string(stamps), np.where(is_utc, "Z", ""))
    return np.where(known, texts, "").astype(object)


@lru_cache
def _read_date(text: str, day_first: bool) -> date | None:
    with suppress(ValueError, OverflowError):
        day_first = day_first and not text[:4].isdecimal()
        parsed = dateutil.parser.parse(
            text, default=datetime.min, dayfirst=day_first, ignoretz=True
        )
        return parsed.date() if parsed.year > datetime.min.year else None
    return None
