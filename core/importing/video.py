"""Cutting survey video into frames, each with its own exact time."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import av

from ...progress import Progress
from .settings import FramesFolder
from .shots import Moment, Shot
from .times import read_time

# GH021234 is the second chapter of recording 1234. Older cameras go from GOPR1234 to GP011234.
_GOPRO_CHAPTER = re.compile(r"(?:GOPR|G([HXP])(\d\d))(\d{4})", re.IGNORECASE)
_JPEG_QUALITY = 92
_END_TOLERANCE_S = 0.5


@dataclass(frozen=True)
class Video:
    """One file of a recording. `start` is the camera's time when the recording began."""

    path: Path
    label: str
    rate: float
    duration_s: float
    start: datetime | None
    recording: str
    earlier_chapters_s: float = 0

    def stride(self, wanted_rate: float) -> int:
        """Return the n for which every n-th frame comes nearest to the wanted rate."""
        fewer = max(1, math.floor(self.rate / wanted_rate))
        return min(fewer, fewer + 1, key=lambda n: abs(self.rate / n - wanted_rate))

    def shot(self, index: int, video_s: float, folder: Path) -> Shot:
        """Describe one of its frames."""
        name = f"{self.label}_{index:06}.jpg"
        moment = Moment(str(self.path), video_s, self.recording, self.earlier_chapters_s + video_s)
        time = self.start + timedelta(seconds=moment.recording_s) if self.start else None
        return Shot(name, str(folder / name), time, camera=self.recording, moment=moment)

    def expected_shots(self, wanted_rate: float, folder: Path) -> list[Shot]:
        """Describe the frames that cutting will give at a steady rate, without decoding."""
        indices = range(0, max(1, round(self.duration_s * self.rate)), self.stride(wanted_rate))
        return [self.shot(index, index / self.rate, folder) for index in indices]


def read_videos(paths: Sequence[Path], folder: Path, progress: Progress) -> list[Video]:
    """Read each video's header, and join chapters. Damaged ones are named and left out."""
    stems = ["_".join(path.relative_to(folder).with_suffix("").parts) for path in paths]
    uses = Counter(stem.lower() for stem in stems)
    videos = []
    for number, (path, stem) in enumerate(zip(paths, stems, strict=True), 1):
        try:
            videos.append(
                _read_header(path, f"{stem}-{number}" if uses[stem.lower()] > 1 else stem)
            )
        except (av.FFmpegError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            progress.warn(f"Skipped {path.name}, which cannot be read: {cause}")
    return list(_chained(videos, progress))


def cut_frames(
    video: Video, wanted_rate: float, folder: FramesFolder, progress: Progress
) -> list[Shot]:
    """Write every n-th frame, upright. A damaged video gives the frames before the damage."""
    stride = video.stride(wanted_rate)
    progress.info(
        f"{video.path.name}: one frame in {stride}, or {video.rate / stride:.4g} a second."
    )
    folder.scratch.mkdir(parents=True, exist_ok=True)
    shots = []
    for index, (video_s, frame) in enumerate(_decoded(video, progress)):
        if index % stride == 0:
            shots.append(video.shot(index, video_s, folder.final))
            upright = frame.to_image().rotate(frame.rotation, expand=True)
            upright.save(folder.scratch / shots[-1].name, quality=_JPEG_QUALITY)
            progress.update(video_s / max(video.duration_s, video_s, 1))
    return shots


def _open(path: Path) -> av.container.InputContainer:
    # A playlist under a video's name could otherwise make FFmpeg use the network.
    return av.open(path, options={"protocol_whitelist": "file"})


def _read_header(path: Path, label: str) -> Video:
    with _open(path) as container:
        if not container.streams.video:
            raise ValueError("it holds no pictures")
        stream = container.streams.video[0]
        rate = float(stream.average_rate or stream.guessed_rate or 0)
        if not rate:
            raise ValueError("it has no frame rate")
        duration_s = (container.duration or 0) / av.time_base
        if stream.duration and stream.time_base:  # The sound may run on for longer.
            duration_s = float(stream.duration * stream.time_base)
        return Video(path, label, rate, duration_s, _start(container.metadata), str(path))


def _start(metadata: dict[str, str]) -> datetime | None:
    if zoned := read_time(metadata.get("com.apple.quicktime.creationdate", "")):
        return zoned
    # This claims to be UTC, but many cameras write their local time.
    created = read_time(metadata.get("creation_time", ""))
    return created.replace(tzinfo=None) if created else None


def _chained(videos: Sequence[Video], progress: Progress) -> Iterator[Video]:
    """Start each GoPro chapter where the last ended, as all may bear the first one's time."""
    chapters: dict[tuple[str, int], Video] = {}
    for video in sorted(videos, key=lambda video: _chapter(video.path)):
        recording, number = _chapter(video.path)
        if last := chapters.get((recording, number - 1)):
            earlier_s = last.earlier_chapters_s + last.duration_s
            video = replace(
                video, start=last.start, recording=last.recording, earlier_chapters_s=earlier_s
            )
        elif number:
            progress.warn(
                f"The chapter before {video.path.name} is missing, so its frames have no time. "
                "Add that chapter, or give SYNC_FILE and SYNC_TIME."
            )
            video = replace(video, start=None)
        chapters[recording, number] = video
        yield video


def _chapter(path: Path) -> tuple[str, int]:
    """Name a file's recording, and count the chapters before it."""
    if not (match := _GOPRO_CHAPTER.fullmatch(path.stem)):
        return str(path), 0
    kind = (match[1] or "P").upper()
    return str(path.with_name(kind + match[3])), max(0, int(match[2] or 0) - (kind != "P"))


def _decoded(video: Video, progress: Progress) -> Iterator[tuple[float, av.VideoFrame]]:
    """Yield each frame with its presentation time, in seconds after the first."""
    first_s, video_s, is_broken = None, 0.0, False
    try:
        with _open(video.path) as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            is_timed = container.format.name != "avi"  # AVI keeps no presentation times.
            for index, frame in enumerate(container.decode(stream)):
                shown_s = frame.time if is_timed and frame.time is not None else index / video.rate
                first_s = shown_s if first_s is None else first_s
                video_s = shown_s - first_s
                yield video_s, frame
    except av.FFmpegError:
        is_broken = True
    if is_broken or video_s + 1 / video.rate < video.duration_s - _END_TOLERANCE_S:
        progress.warn(
            f"{video.path.name} is damaged: only {video_s:.1f} s of {video.duration_s:.1f} s "
            "could be read."
        )
