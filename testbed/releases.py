"""Earlier releases, from git history."""

from pathlib import Path

from testbed.shell import REPOSITORY, TestbedError, run

COMMITS = {"0.2.0": "0df4ce0"}


def unpack(version: str, folder: Path) -> Path | None:
    """None where this is no clone, or a shallow one."""
    archive = folder / f"{version}.tar"
    try:
        run("git", "-C", REPOSITORY, "archive", f"--prefix={version}/", f"--output={archive}", COMMITS[version])
    except TestbedError:
        return None
    run("tar", "--extract", "--file", archive, "--directory", folder)
    return folder / version
