"""Where a tilted camera's corner rays meet a level seabed."""

import numpy as np

from ..arrays import Array

SEAWATER_INDEX = 1.34
# Past this a ray lands over 11 ranges away, where a degree of tilt moves it by a quarter.
MAX_RAY_TILT_DEG = 85
_CORNER_SIGNS = np.array([(1, -1), (-1, -1), (-1, 1), (1, 1)])


def refracted(fov_deg: Array) -> Array:
    """Return the field of view under water, behind a flat port, of one quoted in air."""
    return np.asarray(2 * np.degrees(np.arcsin(np.sin(np.radians(fov_deg) / 2) / SEAWATER_INDEX)))


def rotations(roll_deg: Array, pitch_deg: Array, yaw_deg: Array) -> Array:
    """Return (n, 3, 3) matrices from forward, right, down to north, east, down."""
    result = np.eye(3)
    for angles, (i, j) in ((yaw_deg, (0, 1)), (pitch_deg, (2, 0)), (roll_deg, (1, 2))):
        turn = np.tile(np.eye(3), (len(angles), 1, 1))
        turn[:, i, i] = turn[:, j, j] = np.cos(np.radians(angles))
        turn[:, j, i] = np.sin(np.radians(angles))
        turn[:, i, j] = -turn[:, j, i]
        result = result @ turn
    return result


def attitude_of_gimbal(roll_deg: Array, pitch_deg: Array, yaw_deg: Array) -> Array:
    """Return (n, 3) roll, pitch and heading, with the photo's top forward, of DJI gimbal angles.

    A gimbal looks straight down at a pitch of -90°, where its roll and yaw turn about
    one axis and only their sum has a meaning. Going through the rotation keeps that sum.
    """
    view, right, photo_down = rotations(roll_deg, pitch_deg, yaw_deg).transpose(2, 1, 0)
    roll = np.arctan2(right[2], view[2])
    pitch = np.arctan2(photo_down[2], np.hypot(right[2], view[2]))
    level_right = np.cos(roll) * right - np.sin(roll) * view
    heading = np.arctan2(-level_right[0], level_right[1]) % (2 * np.pi)
    return np.degrees(np.column_stack([roll, pitch, heading]))


def corner_offsets_m(
    rotation: Array,
    range_m: Array,
    fov_along: Array | float,
    fov_across: Array | float,
    lever_arm_m: Array,
) -> Array:
    """Return (n, 4, 2) metres north and east of the antenna, anticlockwise from front left.

    Frames with a ray near the horizon get NaN. The range is measured from the camera,
    so the lever arm moves a footprint without resizing it.
    """
    half_sides = np.tan(np.radians(np.column_stack([fov_along, fov_across])) / 2)
    body_rays = np.insert(_CORNER_SIGNS * half_sides[:, None], 2, 1, axis=2)
    rays = body_rays @ rotation.transpose(0, 2, 1)
    steep = rays[..., 2] > np.cos(np.radians(MAX_RAY_TILT_DEG)) * np.linalg.norm(body_rays, axis=2)
    down = np.where(steep.all(axis=1, keepdims=True), rays[..., 2], np.nan)
    offsets = rays[..., :2] * (range_m[:, None] / down)[..., None]
    return np.asarray(offsets + (rotation @ lever_arm_m)[:, None, :2])


def blend_weights(along: Array, across: Array) -> Array:
    """Return the (points, 4) weights of a quadrilateral's corners for a lattice across it.

    `along` and `across` give the lattice's lines, from 0 to 1.
    """
    u, v = (axis.ravel() for axis in np.meshgrid(along, across))
    return np.column_stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v])
