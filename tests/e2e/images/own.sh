#!/bin/sh
# The probe, under the name that some images give their MPI build.
echo "own program on $NCCLBENCH_NODE with $*"
exec /opt/probe/all_reduce_perf "$@"
