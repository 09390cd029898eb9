"""The files that a step reads, including those behind virtual datasets."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from defusedxml import DefusedXmlException, ElementTree

from ..steps.schema import SOURCES, Step

_VRT_SOURCE_TAGS = ("SourceFilename", "SourceDataset", "SrcDataSource")
# GDAL's connection strings: GPKG:path:table, NETCDF:"path":variable and vrt://path?options.
_CONNECTION_STRING = re.compile(r'vrt://([^?]+).*|\w{2,}:(?:\d+:)?"?((?:\w:)?[^:"]+).*')


def identify_file(path: Path) -> object:
    """Return a key that is equal for all names of a file, whatever their links or letter case."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def find_input_files(step: Step, originals: Sequence[str]) -> dict[object, str]:
    """Return a description of each input file, keyed by `identify_file`.

    `originals` are the inputs of which the step was given a copy.
    """
    sources = [("an input layer", source) for source in originals]
    for name, parameter in step.parameters().items():
        value = getattr(step, name.lower())
        if parameter.kind in SOURCES and value:
            sources += [(name, source) for source in (value if parameter.many else [value])]
    pending = [(name, _resolve_source(source, Path())) for name, source in sources]
    files: dict[object, str] = {}
    while pending:
        name, path = pending.pop()
        if (key := identify_file(path)) not in files:
            files[key] = name
            description = f"a source of {name.removeprefix('a source of ')}"
            pending += [(description, source) for source in _list_vrt_sources(path)]
    return files


def _resolve_source(source: str, directory: Path) -> Path:
    if (directory / source).exists():
        return directory / source
    match = _CONNECTION_STRING.fullmatch(source)
    return directory / ((match[1] or match[2]) if match else source.partition("|")[0])


def _list_vrt_sources(path: Path) -> Iterator[Path]:
    if path.suffix.lower() != ".vrt":
        return
    try:
        root = ElementTree.parse(path).getroot()
    except OSError, ElementTree.ParseError, DefusedXmlException:
        return  # The step reports the unreadable input.
    for element in root.iter():
        if element.tag in _VRT_SOURCE_TAGS and element.text:
            attributes = {key.lower(): value for key, value in element.attrib.items()}
            is_relative = attributes.get("relativetovrt", "0") != "0"
            yield _resolve_source(element.text.strip(), path.parent if is_relative else Path())
