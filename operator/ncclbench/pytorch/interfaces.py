"""Finds the network interface that has an address. Gloo would go by the host's name, which may mean loopback."""

from __future__ import annotations

import contextlib
import fcntl
import socket
import struct

# From linux/sockios.h and linux/if.h.
_SIOCGIFADDR = 0x8915
_ADDRESS_IN_IFREQ = slice(20, 24)


def with_address(address: str) -> str | None:
    with socket.socket() as probe:
        for _, name in socket.if_nameindex():
            with contextlib.suppress(OSError):  # it has no IPv4 address
                answer = fcntl.ioctl(probe, _SIOCGIFADDR, struct.pack("256s", name.encode()))
                if socket.inet_ntoa(answer[_ADDRESS_IN_IFREQ]) == address:
                    return name
    return None
