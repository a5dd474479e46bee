import os
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from temporal_smoothing.ros.common import dds

VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in (*VARIABLES, "ROS_LOCALHOST_ONLY", "SKIP_DEFAULT_XML_FILE"):
        monkeypatch.delenv(name, raising=False)


def in_force(free=2**34):
    """The segment's size and the transports in the profile that a node would read."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dds.shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
        with dds.default_profile(dds.SMALL_SEGMENT):
            profile = ElementTree.parse(os.environ[dds.profile_variable()])
    transports = [each.text for each in profile.iterfind(".//{*}userTransports/*")]
    return int(profile.findtext(".//{*}segment_size", "0")), transports


@pytest.mark.parametrize("variable", VARIABLES)
def test_the_robots_variable_wins(monkeypatch, variable):
    monkeypatch.setenv(variable, "robot.xml")
    with dds.default_profile(dds.SMALL_SEGMENT):
        assert list(filter(None, map(os.environ.get, VARIABLES))) == ["robot.xml"]


def test_the_robots_file_in_the_working_folder_wins(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("DEFAULT_FASTRTPS_PROFILES.xml").touch()
    with dds.default_profile(dds.SMALL_SEGMENT):
        assert not any(map(os.environ.get, VARIABLES))


def test_the_profile_keeps_udp_and_fits_into_the_shared_memory_that_is_free(monkeypatch):
    assert in_force() == (dds.SMALL_SEGMENT, ["large_shared_memory", "udp"])
    assert in_force(free=64 * 2**20)[0] == 8 * 2**20
    assert in_force(free=2**20) == (0, [])
    monkeypatch.setenv(dds.LARGE_SEGMENT_VARIABLE, "1")
    assert in_force()[0] == dds.LARGE_SEGMENT


def test_the_profile_yields_to_the_robots_choice_of_transports(monkeypatch):
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    assert in_force()[1] == ["large_shared_memory"]
    monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    assert in_force() == (0, [])


def test_cyclone_asks_for_the_buffer_that_the_remedy_allows(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    dds.enlarge_receive_buffer()
    setting = ElementTree.fromstring(os.environ["CYCLONEDDS_URI"]).find("SocketReceiveBufferSize")
    assert "min" not in setting.attrib  # Cyclone would refuse to start on less
    remedy = dds.large_message_remedy("rmw_cyclonedds_cpp")
    assert f"net.core.rmem_max={setting.get('max').removesuffix('B')}`" in remedy


def test_the_robots_cyclone_configuration_wins(monkeypatch):
    monkeypatch.setenv("CYCLONEDDS_URI", "robot.xml")
    dds.enlarge_receive_buffer()
    assert os.environ["CYCLONEDDS_URI"] == "robot.xml"


@pytest.mark.parametrize("middleware", ["rmw_cyclonedds_cpp", "rmw_zenoh_cpp"])
def test_only_fast_dds_is_told_of_its_profile(middleware):
    assert "PROFILES_FILE" in dds.large_message_remedy("rmw_fastrtps_cpp")
    assert "PROFILES_FILE" not in dds.large_message_remedy(middleware)
