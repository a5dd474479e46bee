import socket
from pathlib import Path

import pytest

from temporal_smoothing import InputError
from temporal_smoothing.ros import dds

VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


@pytest.mark.parametrize("variable", VARIABLES)
def test_our_profiles_never_replace_the_robots(monkeypatch, variable):
    monkeypatch.setenv(variable, "robot.xml")
    assert dds.large_image_profile() == dds.prompt_repair_profile() == {}


def test_the_large_profile_keeps_udp_and_yields_to_chosen_transports_and_to_little_room(
    monkeypatch,
):
    monkeypatch.setattr(dds, "_PROFILE_BYTES", 0)
    [profile] = dds.large_image_profile({"ROS_LOCALHOST_ONLY": "0"}).values()
    assert "<type>UDPv4</type>" in Path(profile).read_text()
    assert dds.large_image_profile({"ROS_LOCALHOST_ONLY": "1"}) == {}
    assert dds.large_image_profile({"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}) == {}
    monkeypatch.setattr(dds, "_PROFILE_BYTES", 2**60)
    assert dds.large_image_profile({}) == {}


def test_the_private_environment_keeps_nothing_that_leads_to_the_robot(monkeypatch):
    for name in (*VARIABLES, "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "CYCLONEDDS_URI"):
        monkeypatch.setenv(name, "the robot's")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    private = dds.private_environment()
    assert "the robot's" not in private.values()
    assert private["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"


def test_a_domain_in_use_is_never_chosen(monkeypatch):
    taken = int(dds.private_environment()["ROS_DOMAIN_ID"])
    monkeypatch.setattr(dds, "_DOMAINS", [taken])
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as member:
        member.bind(("127.0.0.1", 7400 + 250 * taken + 10))
        with pytest.raises(InputError, match="in use"):
            dds.private_environment()
    monkeypatch.setenv("ROS_DOMAIN_ID", str(taken))
    with pytest.raises(InputError, match="in use"):
        dds.private_environment()
