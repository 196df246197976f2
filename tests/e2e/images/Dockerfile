# The probe, laid out as AWS's image is.
ARG BASE
FROM ${BASE}
COPY rank.sh /opt/nccl-tests/build/all_reduce_perf
COPY own.sh /opt/own/all_reduce_perf_mpi
RUN mkdir -p /opt/amazon/openmpi/bin /opt/custom/lib \
    && ln -s /usr/bin/mpirun /usr/bin/orted /opt/amazon/openmpi/bin/ \
    && mkdir /opt/probe && cp /opt/ncclbench/bin/* /opt/probe/ \
    && cp /opt/nccl-tests/build/all_reduce_perf /opt/ncclbench/bin/ \
    && rm /opt/ncclbench/bin/gather_perf \
    && sed 's/libc\.so\.6/libq.so.6/' /bin/true >/opt/ncclbench/bin/scatter_perf
# Where a platform mounts stand-ins for a node's devices.
ENV NCCLBENCH_ROOT=/devices PATH=/devices/bin:$PATH
ENV LD_LIBRARY_PATH=/image/lib OMPI_MCA_mpi_yield_when_idle=1
