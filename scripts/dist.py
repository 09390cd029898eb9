"""Build the zip for QGIS's plugin repository, and refuse one that breaks its rules."""

import configparser
import re
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NAME, MAX_BYTES = "habitrace", 25_000_000
FOLDERS = ("core", "i18n", "icons", "models", "processing_provider", "steps", "ui", "worker")
SUFFIXES = (".py", ".txt", ".html", ".svg", ".qm", ".model3")
AT_THE_TOP = ("*.py", "metadata.txt", "LICENSE", "README.md", "resources.qrc")
REQUIRED = ("name", "description", "version", "qgisMinimumVersion", "author", "about")
# The repository also requires these, and only a maintainer can know them.
A_MAINTAINERS = ("email", "homepage", "tracker", "repository")


def shipped() -> list[Path]:
    """Return the files that the plugin needs."""
    inside = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    at_the_top = (path for pattern in AT_THE_TOP for path in ROOT.glob(pattern))
    return sorted([*at_the_top, *(path for path in inside if path.suffix in SUFFIXES)])


def build(folder: Path) -> Path:
    """Write the zip. Its times are fixed, so the same files give the same bytes."""
    parser = configparser.ConfigParser()  # As the repository reads it: a bare % is an error.
    parser.read(ROOT / "metadata.txt", encoding="utf-8")
    metadata = parser["general"]
    if lacking := [key for key in REQUIRED if not dict(metadata).get(key.lower())]:
        sys.exit(f"metadata.txt lacks {', '.join(lacking)}.")
    if "/" in metadata["author"] or not re.fullmatch(r"[\d.]+", metadata["version"]):
        sys.exit("The author may hold no slash, and the version only numbers.")
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"{NAME}-{metadata['version']}.zip"
    with zipfile.ZipFile(target, "w") as archive:
        for path in shipped():
            entry = zipfile.ZipInfo(f"{NAME}/{path.relative_to(ROOT).as_posix()}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    if target.stat().st_size > MAX_BYTES:
        sys.exit(f"{target} is over {MAX_BYTES:,} bytes.")
    if unfilled := [key for key in A_MAINTAINERS if not metadata.get(key)]:
        print(f"Before uploading, fill in metadata.txt: {', '.join(unfilled)}.", file=sys.stderr)
    return target


if __name__ == "__main__":
    print(build(Path(sys.argv[1])))
