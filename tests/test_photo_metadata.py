"""Positions and attitudes as drones, PPK software and Seatizen write them."""

import pytest
from cameras import HERE, LATITUDE, LONGITUDE, write_photo

from habitrace.core.importing.folder import import_folder
from habitrace.progress import Progress

NADIR = {"GimbalRollDegree": 0, "GimbalPitchDegree": -90}
NO_POSITION = HERE | {"GPSLatitude": (0, 0, 0), "GPSLongitude": (0, 0, 0)}


@pytest.fixture
def read_fields(tmp_path, log):
    return lambda: import_folder(tmp_path, None, Progress(log)).fields


@pytest.mark.parametrize(
    ("exif", "xmp_offset_deg", "expected_offset_deg"),
    [(HERE, 2e-5, 0), (HERE, 3e-8, 3e-8), (NO_POSITION, 2e-5, 2e-5), ({}, 2e-5, 2e-5)],
    ids=["corrected", "rounded", "zero", "missing"],
)
def test_exif_position_is_used_where_it_was_corrected(
    tmp_path, read_fields, exif, xmp_offset_deg, expected_offset_deg
):
    xmp = {"GpsLatitude": LATITUDE + xmp_offset_deg, "GpsLongitude": LONGITUDE}
    write_photo(tmp_path / "a.jpg", dji=xmp, **exif)
    assert read_fields()["latitude"] == pytest.approx([LATITUDE + expected_offset_deg], abs=1e-10)


@pytest.mark.parametrize("tags", [{"Make": "DJI"}, {"Make": "Hasselblad", "dji": NADIR}])
def test_void_gps_status_is_ignored_for_dji(tmp_path, read_fields, tags):
    write_photo(tmp_path / "a.jpg", GPSStatus="V", **HERE, **tags)
    assert read_fields()["latitude"] == pytest.approx([LATITUDE])


@pytest.mark.parametrize(
    ("camera", "gimbal_yaws", "expected", "has_warning"),
    [
        ("FC3411", [43] * 5, [90] * 5, True),
        ("L1D-20c", [140], [90], True),
        ("FC3411", [87] * 5, [87] * 5, False),
        ("FC3411", [90, 90, 90, 43, 90, 90, 90], [90, 90, 90, 43, 90, 90, 90], False),
        ("FC3411", [88] * 9 + [43] * 5, [88] * 9 + [90] * 5, True),
        ("ZenmuseP1", [43] * 5, [43] * 5, True),
        ("FC6520", [43] * 5, [43] * 5, True),
    ],
    ids=["air", "single", "aligned", "turn", "second flight", "zenmuse", "inspire"],
)
def test_gimbal_yaw_offset(tmp_path, read_fields, log, camera, gimbal_yaws, expected, has_warning):
    for index, yaw in enumerate(gimbal_yaws):
        xmp = NADIR | {"GimbalYawDegree": yaw, "FlightYawDegree": 90}
        write_photo(tmp_path / f"{index:02}.jpg", dji=xmp, Model=camera, **HERE)
    assert read_fields()["heading"] == pytest.approx(expected)
    assert ("gimbal yaw" in log) == has_warning


@pytest.mark.parametrize("template", ["<exif:{0}>{1}</exif:{0}>", " exif:{0}='{1}'"])
def test_attitude_in_xmp_rationals(tmp_path, read_fields, template):
    properties = {"GPSRoll": "-7/2", "GPSPitch": "9/4", "GPSTrack": "901/2", "GPSsdn": "0/0"}
    xmp = "".join(template.format(*item) for item in properties.items())
    write_photo(tmp_path / "a.jpg", xmp=xmp.encode(), **HERE)
    fields = read_fields()
    assert [fields[name][0] for name in ("roll", "pitch", "heading")] == [-3.5, 2.25, 90.5]
    assert "gps_sdn" not in fields
