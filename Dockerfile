# The operator. BASE may be any Debian 12 image.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS python
# Python only recommends the certificates, without which no HTTPS webhook can be reached.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/*

FROM python AS libraries
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv
COPY requirements/runtime.txt /requirements.txt
RUN python3 -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir --no-deps --requirement /requirements.txt

FROM python
COPY --from=libraries /opt/venv /opt/venv
COPY operator/ncclbench /opt/app/ncclbench
# The pod cannot write, so each start would compile again.
RUN python3 -m compileall -q /opt/app
ENV PYTHONPATH=/opt/app PYTHONUNBUFFERED=1
USER 65532:65532
ENTRYPOINT ["/opt/venv/bin/python", "-m", "ncclbench"]
CMD ["operator"]
