"""Facts about the plugin that QGIS and the worker both need."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent
# The simulated survey's field of view, along and across the track.
DEMO_FOV_DEG = 45.0, 60.0


def version() -> str:
    """Return the version in the plugin's metadata."""
    import configparser  # Here, to keep QGIS's start short.

    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
