"""The GPUs and adapters in a node, with their serials and firmware."""

import re
from collections.abc import Iterable

from ncclbench.api.base import Record

_SEPARATORS = re.compile(r"[,=@]")


class InstalledPart(Record):
    name: str
    """The part's name on the node, such as mlx5_3 or GPU 3."""
    serial: str | None = None
    """The part's serial number; for an adapter, its GUID or MAC address."""
    firmware: str | None = None
    """The version of the part's firmware."""


def as_text(parts: Iterable[InstalledPart]) -> str:
    """Returns them as NAME=SERIAL@FIRMWARE, with commas between. A scan holds thousands of these at once."""

    def word(value: str | None) -> str:
        return _SEPARATORS.sub("_", value or "")[:80]

    return ",".join(f"{word(each.name)}={word(each.serial)}@{word(each.firmware)}" for each in parts)


def entries(text: str) -> list[tuple[str, str, str]]:
    """Returns the name, the serial and the firmware of each part."""
    return re.findall(r"([^,=@]+)=([^,=@]*)@([^,=@]*)", text)


def of_text(text: str) -> list[InstalledPart]:
    return [
        InstalledPart(name=name, serial=serial or None, firmware=own or None) for name, serial, own in entries(text)
    ]


def changes(before: str, after: str) -> list[tuple[str, str, str]]:
    """Returns what differs, as in `GPU 3`, with the old and the new value. What could not be read is no change."""
    old = {name: (serial, firmware) for name, serial, firmware in entries(before)}
    found = []
    for name, serial, firmware in entries(after):
        old_serial, old_firmware = old.get(name, ("", ""))
        if old_serial and serial and old_serial != serial:
            found.append((f"serial of {name}", old_serial, serial))
        elif old_firmware and firmware and old_firmware != firmware:
            found.append((f"firmware of {name}", old_firmware, firmware))
    return found
