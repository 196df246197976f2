"""`ncclbench machines` and `ncclbench images`"""

from typing import Annotated

import typer

from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.cli import files, output
from ncclbench.platforms import listing


def machines(form: output.ListForm = "table", values: files.Values = None) -> None:
    """List the machines of the catalogue."""
    output.print_list(listing.machines(files.settings(values).catalogue), form)


def images(
    platform: Annotated[list[str] | None, typer.Option(help="Only for this platform; repeats.")] = None,
    form: output.ListForm = "table",
    values: files.Values = None,
) -> None:
    """List the images to mirror, one on each line. With imageRegistry in --values, each is followed by its copy."""
    settings = files.settings(values)
    if unknown := set(platform or ()) - settings.catalogue.platforms.keys():
        raise InputError(f"there is no platform {unknown.pop()}; there are {', '.join(settings.catalogue.platforms)}")
    found: list[Json] = [
        {"image": image} | ({"mirror": settings.mirrored(image)} if settings.image_registry else {})
        for image in (settings.operator_image, *listing.images(settings.catalogue, platform))
    ]
    if form == "table":
        print("\n".join(" ".join(entry.values()) for entry in found))
    else:
        output.print_list(found, form)
