"""Turn a folder of photos and videos, or a Seatizen session, into a survey layer."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..geo.vector import Features
from ..photos.files import find_files, find_photos
from ..photos.listed import FILE_NAME
from . import session
from .clock import true_times
from .photos import read_photos
from .settings import FramesFolder, ImportSettings
from .shots import Shot, as_layer, measurements
from .times import iso_texts
from .track import read_track, with_track

_VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".mts", ".m2ts", ".webm")


def import_folder(
    folder: str | Path,
    settings: ImportSettings | None,
    progress: Progress,
    frames: FramesFolder | None = None,
) -> Features:
    """Return a point in WGS 84, or no geometry, for each photo.

    Videos are cut only if `settings` has a frame rate and `frames` says where to.
    """
    folder, settings = Path(folder).absolute(), settings or ImportSettings()
    if session.is_session(folder):
        shots, scores = session.read_session(folder, settings, progress)
    else:
        session.refuse_sessions_within(folder)
        shots, scores = _read_media(folder, settings, frames, progress), {}
    layer = _placed(folder, shots, settings, progress)
    _report_unlocated(layer, settings, progress)
    return replace(layer, fields=layer.fields | scores)


def _read_media(
    folder: Path, settings: ImportSettings, frames: FramesFolder | None, progress: Progress
) -> list[Shot]:
    photos, paths = find_photos(folder), find_files(folder, _VIDEO_SUFFIXES)
    if not (paths and frames and (rate := settings.frame_rate)):
        if paths:
            progress.info(f"Left out {len(paths)} videos. importphotos can cut them into frames.")
        return read_photos(photos, settings, progress)
    from .video import cut_frames, read_videos  # FFmpeg takes a while to load.

    # An earlier run may have left its frames among the photos.
    photos = [photo for photo in photos if photo.parent != frames.final]
    shots = read_photos(photos, settings, progress.stage(0, 0.02))
    videos = read_videos(paths, folder, progress)
    # A rehearsal, so that a wrong clock or track is refused before hours of cutting.
    expected = [shot for video in videos for shot in video.expected_shots(rate, frames.final)]
    _placed(folder, shots + expected, settings, Progress())
    ends = np.linspace(0.02, 1, len(videos) + 1)
    for video, start, end in zip(videos, ends, ends[1:], strict=False):
        cutting = progress.stage(start, end, f"Cutting {video.path.name}")
        shots += cut_frames(video, rate, frames, cutting)
    return shots


def _placed(
    folder: Path, shots: Sequence[Shot], settings: ImportSettings, progress: Progress
) -> Features:
    if not shots:
        raise UserError(
            f"{folder} holds no photo or video that can be read, such as .jpg or .mp4 files. "
            "Convert raw and HEIC photos to JPEG first."
        )
    times_s, is_utc = true_times(shots, settings, progress)
    values = measurements(shots)
    if settings.track:
        track = read_track(Path(settings.track), settings, times_s)
        values = with_track(values, times_s, track, settings, progress)
        if not is_utc[np.isfinite(times_s)].all() and not settings.clock_offset:
            progress.warn("The camera's clock is taken to be UTC. If it is not, give TIME_ZONE.")
    return as_layer(folder.name, shots, iso_texts(times_s, is_utc), values)


def _report_unlocated(layer: Features, settings: ImportSettings, progress: Progress) -> None:
    unlocated = shapely.is_missing(layer.geometries)
    if not unlocated.any():
        return
    names = ", ".join(layer.fields[FILE_NAME][unlocated][:3])
    remedy = "" if settings.track else " A TRACK in importphotos can place them."
    if untimed := (layer.fields["time"][unlocated] == "").sum():
        remedy += f" {untimed} of them record no time."
    progress.warn(
        f"{unlocated.sum()} of {len(layer)} photos have no position, such as {names}.{remedy}"
    )
