import socket

import pytest

from temporal_smoothing import InputError
from temporal_smoothing.ros.demo import domain

VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


def test_the_private_environment_keeps_nothing_that_leads_to_the_robot(monkeypatch):
    for name in (*VARIABLES, "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "CYCLONEDDS_URI"):
        monkeypatch.setenv(name, "the robot's")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    private = domain.private_environment()
    assert "the robot's" not in private.values()
    assert private["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"


def test_a_domain_in_use_is_never_chosen(monkeypatch):
    taken = int(domain.private_environment()["ROS_DOMAIN_ID"])
    monkeypatch.setattr(domain, "_DOMAINS", [taken])
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as member:
        member.bind(("127.0.0.1", 7400 + 250 * taken + 10))
        with pytest.raises(InputError, match="in use"):
            domain.private_environment()
    monkeypatch.setenv("ROS_DOMAIN_ID", str(taken))
    with pytest.raises(InputError, match="in use"):
        domain.private_environment()
