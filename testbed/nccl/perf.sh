#!/bin/sh
# Installed under the name of each program of nccl-tests. It starts perf.py over the stand-ins.
driver=/usr/local/nvidia/lib64
export LD_PRELOAD="$driver/libcuda.so.1${LD_PRELOAD:+:$LD_PRELOAD}" PYTHONPATH="${0%/*}"
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/opt/nccl/newest:$driver"
# Open MPI would try its own RDMA transports on the stand-in.
export OMPI_MCA_mtl=^ofi,psm,psm2 OMPI_MCA_osc=pt2pt OMPI_MCA_mpi_yield_when_idle=1
# The made-up /sys describes no CPU.
export HWLOC_SYNTHETIC="core:2 pu:1"
exec python3 -B -m testbed.nccl.perf "${0##*/}" "$@"
