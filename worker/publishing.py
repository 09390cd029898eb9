"""Move a run's staged files to their targets, and remove the outputs that they supersede."""

import os
from contextlib import suppress
from pathlib import Path

from ..progress import Progress
from .manifest import MANIFEST_NAME, Entry, Manifest, hash_content
from .overwriting import OverwritePolicy
from .sidecars import list_sidecars


def publish_files(
    staged: dict[Path, Path],
    step_name: str,
    policy: OverwritePolicy,
    scratch_directories: dict[Path, Path],
    progress: Progress,
) -> None:
    """Publish `staged`, which maps each target to its staged file.

    `scratch_directories` maps each scratch directory to its target directory. All checks
    precede the first change, so a `UserError` leaves the targets as they were.
    """
    sidecars = {sidecar for target in staged for sidecar in list_sidecars(target)}
    styles = [target for target in staged if target.suffix == ".qml"]
    datasets = staged.keys() - sidecars - set(styles)
    for target in sorted(datasets):
        policy.check_target(target)
    moves = dict(staged)
    for style in styles:
        if not policy.may_write_style(style, datasets):
            del moves[style]
            if not (style.exists() and style.read_bytes() == staged[style].read_bytes()):
                progress.warn(
                    f"{style.name} is your own style or applies to another layer, so it was not "
                    "written. The result's legend in QGIS may not match its classes."
                )
    removable, edited = policy.find_stale_outputs(staged)
    for path in edited:
        progress.warn(f"{path} is from an earlier run. It is edited or in use, so it was kept.")

    for scratch_directory, directory in scratch_directories.items():
        manifest = Manifest(directory)  # Another step may have written to it during this run.
        is_recorded = policy.manifest is not None and policy.manifest.directory == directory
        if is_recorded or not manifest.entries.keys().isdisjoint(moves):
            manifest.remove_entries([*moves, *removable])
            manifest.entries |= {
                target: Entry(step_name, hash_content(file))
                for target, file in moves.items()
                if is_recorded and target not in sidecars and file.is_relative_to(scratch_directory)
            }
            moves[manifest.path] = scratch_directory / MANIFEST_NAME
            manifest.write(moves[manifest.path])

    for target in moves:
        target.parent.mkdir(parents=True, exist_ok=True)
    for dataset in (*datasets, *removable):
        for sidecar in list_sidecars(dataset):
            sidecar.unlink(missing_ok=True)
    for target, file in moves.items():
        os.replace(file, target)
    for path in removable:
        path.unlink()
        with suppress(OSError):  # Only an empty subdirectory is removed.
            path.parent.rmdir()
