"""A machine's PCI topology, in the XML that NCCL reads from NCCL_TOPO_FILE. Source: NVIDIA/nccl, src/graph/xml.cc."""

from itertools import count
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ncclbench.platforms.schema import PciTopology

NAME = "topology.xml"
# PCI class codes.
_BRIDGE = "0x060400"
_GPU = "0x030200"
_INFINIBAND = "0x020700"
# NCCL treats some makers' switches specially, and this is nobody's.
_NO_MAKER = dict.fromkeys(("vendor", "device", "subsystem_vendor", "subsystem_device"), "0x0000")


def text(topology: PciTopology) -> str:
    def pci(parent: Element, address: str, kind: str) -> Element:
        link = {"link_speed": topology.link_speed, "link_width": "16"}
        return SubElement(parent, "pci", {"busid": address, "class": kind} | link)

    system = Element("system", version="1")
    numbers = count(1)
    for index, node in enumerate(topology.numa_nodes):
        attributes = {"numaid": index, "affinity": node.affinity} | topology.cpu
        cpu = SubElement(system, "cpu", {name: str(value) for name, value in attributes.items()})
        for pairs in node.switches:
            switch = pci(cpu, f"ffff:ff:{next(numbers):02x}.0", _BRIDGE)
            switch.attrib |= _NO_MAKER
            for gpu, adapter in pairs:
                pci(switch, f"{gpu}:00:00.0", _GPU)
                pci(switch, f"{adapter}:00:00.0", _INFINIBAND)
    indent(system, "")
    # NCCL's parser takes a space before the slash for the start of another attribute.
    return tostring(system, encoding="unicode").replace(" />", "/>")
