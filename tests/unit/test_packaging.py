import subprocess
import sys

import pytest

from testbed.shell import REPOSITORY


@pytest.mark.parametrize("arguments", [["--help"], ["render", "-f", REPOSITORY / "manifests/p5.yaml"]])
def test_what_needs_no_cluster_does_not_import_its_client(arguments):
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ncclbench", *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert (ran.returncode, imported & {"typer", "kopf", "kubernetes", "aiohttp", "matplotlib"}) == (0, {"typer"})
