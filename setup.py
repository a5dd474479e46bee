"""The pip build. colcon uses CMakeLists.txt, which also generates the message."""

from setuptools import setup

setup()
