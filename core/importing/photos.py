"""When, where and how each photo was taken, from its tags."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np

from ...progress import Progress
from ..geo.crs import ELLIPSOID
from ..photos.files import UnreadablePhotoError
from . import lens
from .gimbal import GimbalReading, get_flight_yaw, get_gimbal_angles, set_attitudes
from .settings import ImportSettings
from .shots import Shot, is_located
from .tags import Tags, read_tags
from .times import read_time, read_zone

_DJI_TAGS = ("GimbalPitchDegree", "FlightYawDegree", "RelativeAltitude", "GpsLatitude")
_QUALITY_TAGS = {
    "position_error": "GPSHPositioningError",
    "fix": "GPSfix",
    "sd_north": "GPSsdn",
    "sd_east": "GPSsde",
}
_EXIF_ROUNDING_M, _MAX_CORRECTION_M = 0.01, 1000
_QUARTER_TURNS = (5, 6, 7, 8)  # Values of EXIF's Orientation.
_ZONE_STEP = timedelta(minutes=15)
_WIDEST_ZONE = timedelta(hours=14)


def read_photos(paths: Sequence[Path], settings: ImportSettings, progress: Progress) -> list[Shot]:
    """Read each photo's header. Those that cannot be read are named and left out."""
    shots, gimbals = [], []
    for path in progress.track(paths):
        try:
            tags = read_tags(path)
        except UnreadablePhotoError as error:
            progress.warn(str(error))
            continue
        values = _position(tags, progress) | _view(tags, settings, progress)
        shots.append(Shot(path.name, str(path), _time(tags), values, tags.text("Model")))
        if angles := get_gimbal_angles(tags):
            gimbals.append(GimbalReading(shots[-1], angles, get_flight_yaw(tags)))
    set_attitudes(gimbals, progress)
    return shots


def _time(tags: Tags) -> datetime | None:
    """Return the camera's time, with its zone where the photo states or betrays it."""
    satellite = _satellite_time(tags)
    # Plain DateTime is left alone: editors set it to when they saved the file.
    for kind in ("Original", "Digitized"):
        if (taken := read_time(tags.text(f"DateTime{kind}"))) is None:
            continue
        if (digits := tags.text(f"SubsecTime{kind}")).isdecimal():
            taken += timedelta(seconds=float(f"0.{digits}"))
        zone = taken.tzinfo or read_zone(tags.text(f"OffsetTime{kind}") or tags.text("OffsetTime"))
        if zone is None and satellite:
            # The satellite time is that of the last fix, so it is trusted only for the zone.
            ahead = round((taken.replace(tzinfo=UTC) - satellite) / _ZONE_STEP) * _ZONE_STEP
            zone = timezone(ahead) if abs(ahead) <= _WIDEST_ZONE else None
        return taken.replace(tzinfo=zone)
    return satellite


def _satellite_time(tags: Tags) -> datetime | None:
    hours = tags.number("GPSTimeStamp")
    day = read_time(tags.text("GPSDateStamp")) if 0 <= hours < 24 else None
    return day.replace(tzinfo=UTC) + timedelta(hours=hours) if day else None


def _position(tags: Tags, progress: Progress) -> dict[str, float]:
    is_dji = tags.text("Make").upper() == "DJI" or not tags.xmp.keys().isdisjoint(_DJI_TAGS)
    # V means that the receiver had no fix, but DJI also writes it beside valid coordinates.
    if tags.text("GPSStatus") == "V" and not is_dji:
        return {}
    longitude, latitude = _choose_coordinates(tags, progress)
    is_below_sea = tags.number("GPSAltitudeRef") == 1
    altitude = tags.number("GPSAltitude")
    values = {"latitude": latitude, "longitude": longitude}
    values["altitude"] = -abs(altitude) if is_below_sea else altitude
    return values | {role: tags.number(name) for role, name in _QUALITY_TAGS.items()}


def _choose_coordinates(tags: Tags, progress: Progress) -> list[float]:
    """Return longitude and latitude from EXIF, which PPK software corrects, or from DJI's XMP."""
    exif = [
        -abs(tags.number(name))
        if tags.text(f"{name}Ref").upper().startswith(("S", "W"))
        else tags.number(name)
        for name in ("GPSLongitude", "GPSLatitude")
    ]
    xmp = [
        tags.xmp.get("GpsLongitude", tags.xmp.get("GpsLongtitude", math.nan)),
        tags.xmp.get("GpsLatitude", math.nan),
    ]
    if not is_located({"longitude": np.array(xmp[0]), "latitude": np.array(xmp[1])}):
        return exif
    if not is_located({"longitude": np.array(exif[0]), "latitude": np.array(exif[1])}):
        return xmp
    distance_m = ELLIPSOID.inv(exif[0], exif[1], xmp[0], xmp[1])[2]
    if distance_m > _MAX_CORRECTION_M:
        progress.warn(
            f"Some photos have EXIF and XMP positions over {_MAX_CORRECTION_M} m apart, which is "
            "no PPK correction. The drone's XMP position is used."
        )
    elif distance_m > _EXIF_ROUNDING_M:
        progress.info("EXIF and XMP positions differ, as after PPK. The EXIF position is used.")
        return exif
    return xmp


def _view(tags: Tags, settings: ImportSettings, progress: Progress) -> dict[str, float]:
    """Return the range and field of view, and any attitude that is not a gimbal's."""
    across, along = lens.field_of_view_deg(tags.size_px, _long_side_per_focal(tags, progress))
    values = {"range": _height_m(tags, settings.takeoff_height_m, progress)}
    if "FlightYawDegree" in tags.xmp or get_gimbal_angles(tags):
        values["heading"] = tags.xmp.get("FlightYawDegree", math.nan) % 360
    elif "GPSImgDirection" in tags.exif:
        values["heading"] = _true_deg(tags, "GPSImgDirection", settings, progress)
        # A compass heading belongs to the upright photo, and a vehicle's to the sensor.
        if tags.number("Orientation") in _QUARTER_TURNS and not math.isnan(values["heading"]):
            across, along = along, across
    else:
        values["heading"] = _true_deg(tags, "GPSTrack", settings, progress)
    # Seatizen's frames have the boat's attitude.
    values |= {"roll": tags.number("GPSRoll"), "pitch": tags.number("GPSPitch")}
    return values | {"fov_along": along, "fov_across": across}


def _height_m(tags: Tags, takeoff_height_m: float | None, progress: Progress) -> float:
    if "RelativeAltitude" in tags.xmp and takeoff_height_m is None:
        progress.info(
            "The drone's range is its height above the take-off point. If that point was "
            "above or below the ground photographed, give TAKEOFF_HEIGHT_M."
        )
    height_m = tags.xmp.get("RelativeAltitude", math.nan) + (takeoff_height_m or 0)
    return height_m if height_m > 0 else math.nan


def _true_deg(tags: Tags, name: str, settings: ImportSettings, progress: Progress) -> float:
    direction = tags.number(name)
    if math.isnan(direction) or tags.text(f"{name}Ref").upper() != "M":
        return direction % 360
    if settings.declination_deg is None:
        progress.warn("Headings from magnetic north are left out. Give DECLINATION_DEG for them.")
        return math.nan
    return (direction + settings.declination_deg) % 360


def _long_side_per_focal(tags: Tags, progress: Progress) -> float:
    """Return the photo's long side over its focal length, from the best source that it has."""
    is_fisheye = tags.text("Make").lower().startswith("gopro")
    if is_fisheye or tags.number("DigitalZoomRatio") > 1.01:
        cause = "a GoPro's fisheye lens" if is_fisheye else "digital zoom"
        progress.warn(
            f"With {cause}, the focal length does not give the field of view. "
            "Footprints will need FOV_ALONG and FOV_ACROSS."
        )
        return math.nan
    unit_mm = lens.RESOLUTION_UNITS_MM.get(tags.exif.get("FocalPlaneResolutionUnit", 2), math.nan)
    focal_px = tags.number("FocalLength") * tags.number("FocalPlaneXResolution") / unit_mm
    sources = (
        (2 * tags.xmp.get("CalibratedOpticalCenterX", 0), tags.xmp.get("CalibratedFocalLength", 0)),
        (lens.long_side_35mm(tags.size_px), tags.number("FocalLengthIn35mmFilm")),
        (max(tags.number("ExifImageWidth"), tags.number("ExifImageHeight")), focal_px),
    )
    return next((side / focal for side, focal in sources if side > 0 and focal > 0), math.nan)
