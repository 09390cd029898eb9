"""Which files a step will write."""

from pathlib import Path

from ..steps.schema import DESTINATIONS, Kind, Step, folder_for


def output_files(step: Step) -> dict[str, Path]:
    """Return the files that a step will write, by the names of its results."""
    files: dict[str, Path] = {}
    on_photos = step.is_on_photos(step.values())
    for name, parameter in step.parameters().items():
        target = getattr(step, name.lower())
        if parameter.kind is Kind.NEW_FOLDER and target is not None:
            for key, (file_name, kind, _, asked_by) in step.products.items():
                if asked_by and not getattr(step, asked_by.lower()):
                    continue
                if not on_photos or kind is Kind.NEW_FILE:
                    files[key] = target / file_name
                elif kind is Kind.NEW_RASTER:
                    files[key] = folder_for(target / file_name)
        elif parameter.kind in DESTINATIONS and target is not None:
            files[name] = target
            for suffix in parameter.companions:
                files[f"{name}_{suffix.upper()}"] = target.with_suffix(f".{suffix}")
    return files
