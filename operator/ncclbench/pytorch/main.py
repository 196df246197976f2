"""The program's commands. Each imports only what it needs, as a launcher starts some of them once for each node."""

import sys
from importlib import import_module

_MODULES = {
    "agent": "agent",
    "remote": "remote",
    "start": "start",
    "forker": "forker",
    "rank": "one_rank",
}


def main() -> None:
    command, *arguments = sys.argv[1:]
    sys.exit(import_module(f"ncclbench.pytorch.{_MODULES[command]}").main(arguments))


if __name__ == "__main__":
    main()
