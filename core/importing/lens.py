"""A photo's field of view, from the focal length in its header."""

import math

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
# Sensors are 4:3 or 3:2. Other shapes are crops, which the focal length takes no notice of.
_SENSOR_ASPECTS = (1.3, 1.55)
_USUAL_ASPECT = 4 / 3
RESOLUTION_UNITS_MM = {2: 25.4, 3: 10.0, 4: 1.0}


def long_side_35mm(size_px: tuple[int, int]) -> float:
    """Return a photo's long side, in the millimetres of a 35 mm equivalent focal length."""
    aspect = max(size_px) / min(size_px)
    sensor = aspect if _SENSOR_ASPECTS[0] < aspect < _SENSOR_ASPECTS[1] else _USUAL_ASPECT
    sensor_short_mm = _FULL_FRAME_DIAGONAL_MM / math.hypot(sensor, 1)
    return sensor_short_mm * min(aspect, sensor)


def field_of_view_deg(size_px: tuple[int, int], long_side_per_focal: float) -> tuple[float, float]:
    """Return a pinhole camera's angles across the photo's width and its height."""
    width, height = (
        2 * math.degrees(math.atan(long_side_per_focal / 2 * side / max(size_px)))
        for side in size_px
    )
    return width, height
