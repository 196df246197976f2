"""Builds what the end-to-end tests need. CI runs this beside the other tests, which mostly wait."""

from contextlib import suppress

from testbed import images, real_nodes, tools


def main() -> None:
    real_nodes.check_possible()
    images.sandbox()
    images.operator()
    images.probe()
    for version in tools.MPI_OPERATOR_VERSIONS:
        with suppress(tools.ModuleRefusedError):  # the tests say so
            tools.mpi_operator(version)


if __name__ == "__main__":
    main()
