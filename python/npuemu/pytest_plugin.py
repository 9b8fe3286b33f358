"""The `npuemu_device` fixture, which pytest finds through the package's entry point."""

from collections.abc import Iterator

import pytest

from npuemu.device import Device


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "npuemu(npu, **options): the arguments of the npuemu_device fixture's Device")


@pytest.fixture
def npuemu_device(request: pytest.FixtureRequest) -> Iterator[Device]:
    """An emulated device, set up by the test's `npuemu` marker and closed after the test."""
    marker = request.node.get_closest_marker("npuemu")
    with Device(*marker.args, **marker.kwargs) if marker else Device() as device:
        yield device
