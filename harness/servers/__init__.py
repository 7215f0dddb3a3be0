"""A loopback server that stands in for every vendor. See `MockVendor`."""

from harness.servers.script import Fault, Raw, Say, Seen
from harness.servers.vendor import WIRES, MockVendor, in_subprocess

__all__ = ["WIRES", "Fault", "MockVendor", "Raw", "Say", "Seen", "in_subprocess"]
