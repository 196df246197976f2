"""`python -m ncclbench.probe.install FOLDER` writes one program per collective, under nccl-tests' names."""

import sys
from pathlib import Path

from ncclbench.api.collectives import COLLECTIVES, binary_name


def install(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for collective in COLLECTIVES:
        program = folder / binary_name(collective)
        program.write_text(
            f"#!{sys.executable}\nfrom ncclbench.probe import rails\nrails.take_own()\n"
            f"from ncclbench.probe.main import main\nraise SystemExit(main({collective!r}))\n"
        )
        program.chmod(0o755)


if __name__ == "__main__":
    install(Path(sys.argv[1]))
