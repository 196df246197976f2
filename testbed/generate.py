"""Writes the files that follow from the models and the data. With --check it only says which are stale."""

import sys
from pathlib import Path

from ncclbench.api import crd, documents
from testbed import pages, tools
from testbed.cluster import CHART, OPERATOR_NAMESPACE
from testbed.shell import REPOSITORY, run

_HEADER = "# Written by `make generate`.\n"


def _definitions() -> dict[Path, str]:
    return {
        folder / f"{definition['metadata']['name']}.yaml": _HEADER + documents.dump_all([definition])
        for definition in crd.definitions()
        for folder in (REPOSITORY / "crds", CHART / "definitions")
    }


def _plain_install() -> dict[Path, str]:
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": OPERATOR_NAMESPACE}}
    rendered = run(tools.helm(), "template", "ncclbench", CHART, "--namespace", OPERATOR_NAMESPACE)
    objects = [namespace, *documents.load_all(rendered.encode())]
    return {REPOSITORY / "manifests/install.yaml": _HEADER + documents.dump_all(objects)}


def main(check: bool) -> None:
    stale = []
    for make in (_definitions, _plain_install, pages.generated):
        for path, content in make().items():
            if not path.exists() or path.read_text() != content:
                stale.append(str(path.relative_to(REPOSITORY)))
                if not check:
                    path.parent.mkdir(exist_ok=True)
                    path.write_text(content)
    if stale and check:
        sys.exit(f"Stale, so run `make generate`: {', '.join(stale)}")


if __name__ == "__main__":
    main("--check" in sys.argv)
