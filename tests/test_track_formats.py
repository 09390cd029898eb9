"""Tracks as RTKLIB, Emlid and Strava write them."""

import pyproj
import pytest
from cameras import DEGREES_PER_S, LATITUDE, LONGITUDE, at, seconds_by_latitude, write_photo

import habitrace
from habitrace import UserError
from support import read_layer

PHOTO_S, LEAP_S = 30, 18
# The week of cameras.START, and the seconds into it.
GPS_WEEK, START_OF_WEEK_S = 2291, 86_400 + 5 * 3600 + 26 * 60
TIME_FORMATS = {
    "GPST": lambda s: at(s + LEAP_S, "%Y/%m/%d %H:%M:%S.000"),
    "UTC": lambda s: at(s, "%Y/%m/%d %H:%M:%S.000"),
    "JST": lambda s: at(s + 9 * 3600, "%Y/%m/%d %H:%M:%S.000"),
    "GPST week": lambda s: f"{GPS_WEEK} {START_OF_WEEK_S + s + LEAP_S:.3f}",
}
TO_ECEF = pyproj.Transformer.from_crs(4979, 4978)
DEGREES = "latitude(deg) longitude(deg) height(m)"
POSITION_FORMATS = {
    DEGREES: lambda latitude: f"{latitude:.9f} {LONGITUDE} -12.5",
    "latitude(d'\") longitude(d'\") height(m)": lambda latitude: (
        f"-21 06 {(LATITUDE - latitude) * 3600:08.5f} 55 15 00.00000 -12.5"
    ),
    "x-ecef(m) y-ecef(m) z-ecef(m)": lambda latitude: " ".join(
        f"{value:.4f}" for value in TO_ECEF.transform(latitude, LONGITUDE, -12.5)
    ),
}


def format_solution(time_system="GPST", columns=DEGREES, separator="  "):
    header = ["%", time_system.split()[0], *columns.split(), "Q", "ns", "sdn(m)", "sde(m)"]
    lines = ["% program   : RTKPOST", "% obs start : 2023/12/04 05:26:00.0 GPST", "%"]
    lines.append(header[0] + " " + separator.join(header[1:]))
    for second in range(61):
        position = POSITION_FORMATS[columns](LATITUDE + second * DEGREES_PER_S)
        cells = [TIME_FORMATS[time_system](second), *position.split(), "2", "14", "0.04", "0.05"]
        lines.append(separator.join(cells))
    return "\r\n".join(lines) + "\r\n"


@pytest.fixture
def import_track(tmp_path):
    def import_track(name, text, **options):
        write_photo(tmp_path / "photos/a.jpg", PHOTO_S)
        (track := tmp_path / name).write_bytes(text.encode())
        output = tmp_path / "survey.gpkg"
        habitrace.importphotos(photos=tmp_path / "photos", track=track, output=output, **options)
        return read_layer(output)

    return import_track


@pytest.mark.parametrize("time_system", TIME_FORMATS)
@pytest.mark.parametrize("columns", POSITION_FORMATS)
def test_solution_formats(import_track, time_system, columns):
    layer = import_track("rover.pos", format_solution(time_system, columns))
    assert seconds_by_latitude(layer) == pytest.approx([PHOTO_S], abs=0.001)
    assert layer.fields["longitude"] == pytest.approx([LONGITUDE], abs=1e-8)
    assert [layer.fields[name][0] for name in ("gps_fix", "gps_sdn", "gps_sde")] == [2, 0.04, 0.05]
    assert "altitude" not in layer.fields


@pytest.mark.parametrize(("name", "separator"), [("a.POS", ","), ("a.txt", "\t"), ("a.csv", ", ")])
def test_solution_with_other_separators_and_a_truncated_end(import_track, name, separator):
    layer = import_track(name, format_solution(separator=separator)[:-30])
    assert seconds_by_latitude(layer) == pytest.approx([PHOTO_S], abs=0.001)


def test_solution_with_carriage_returns(import_track):
    layer = import_track("rover.pos", format_solution().replace("\n", ""))
    assert seconds_by_latitude(layer) == pytest.approx([PHOTO_S], abs=0.001)


@pytest.mark.parametrize("columns", list(POSITION_FORMATS)[1:])
def test_solution_without_header_in_another_layout_error(import_track, columns):
    text = "".join(format_solution(columns=columns).splitlines(keepends=True)[4:])
    with pytest.raises(UserError, match="with its header"):
        import_track("reach.LLH", text, track_time_zone="GPS")


def test_solution_without_header_needs_its_time_system(import_track):
    text = "".join(format_solution().splitlines(keepends=True)[4:])
    with pytest.raises(UserError, match="Set TRACK_TIME_ZONE"):
        import_track("reach.LLH", text)
    layer = import_track("reach.LLH", text, track_time_zone="GPS")
    assert seconds_by_latitude(layer) == pytest.approx([PHOTO_S], abs=0.001)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("latitude(deg)  longitude(deg)", "e-baseline(m)  n-baseline(m)", "Lat/Lon/Height"),
        (".", ",", "decimal points"),
        ("-21.100020000", "x", "line 7"),
        ("% program", "% (lat/lon/height=Tokyo/ellipsoidal", "Tokyo datum"),
    ],
)
def test_solution_error(import_track, old, new, message):
    with pytest.raises(UserError, match=message):
        import_track("rover.pos", format_solution().replace(old, new))


@pytest.mark.parametrize("prefix", [" " * 10, "\r\n", "\ufeff  "])
def test_gpx_with_leading_whitespace(import_track, prefix):
    points = "".join(
        f'<trkpt lat="{LATITUDE + second * DEGREES_PER_S}" lon="{LONGITUDE}">'
        f"<time>{at(second, '%Y-%m-%dT%H:%M:%SZ')}</time></trkpt>"
        for second in (20, 40)
    )
    text = f'{prefix}<?xml version="1.0"?><gpx><trk><trkseg>{points}</trkseg></trk></gpx>'
    assert seconds_by_latitude(import_track("ride.gpx", text)) == pytest.approx([PHOTO_S])
