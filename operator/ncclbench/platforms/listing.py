"""The catalogue as lists, for the CLI and the docs."""

from ncclbench.api.base import Json
from ncclbench.platforms.catalogue import Catalogue


def machines(catalogue: Catalogue) -> list[Json]:
    return [
        {
            "machine": name,
            "platform": machine.platform,
            "gpu": machine.gpu,
            "gpus": machine.gpus,
            "nics": machine.nics,
            "networkGbits": machine.network_gbits,
            "gpuLinkGBps": machine.link_gbps,
        }
        for name, machine in catalogue.machines.items()
    ]


def images(catalogue: Catalogue, only: list[str] | None = None) -> list[str]:
    platforms = [
        catalogue.platform_for(name, machine)
        for name in only or catalogue.platforms
        for machine in (None, *catalogue.machines.values())
        if not machine or machine.platform == name or catalogue.extends(name, machine.platform)
    ]
    named = {image for platform in platforms for image in platform.for_plugin(None).images}
    others = (catalogue.images[name].otherwise for name in named & catalogue.images.keys())
    return sorted(named.union(filter(None, others)))
