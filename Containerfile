# Ringmaster's quick build, for a host that is not Debian. From the root of this repository:
#   podman build -t ringmaster .
#   podman run --rm -it -v "$PWD:/work" -v ringmaster-cache:/cache ringmaster run
FROM --platform=linux/amd64 debian:13

# gcc is for `run --trace`, and with make and liburing for `native`.
RUN apt-get update && apt-get install -y --no-install-recommends \
    ca-certificates gcc git libc6-dev liburing-dev make python3-venv

COPY . /src
RUN python3 -m venv /opt/ringmaster && /opt/ringmaster/bin/pip install --no-cache-dir /src
RUN mkdir -m 1777 /cache

ENV RINGMASTER_CACHE=/cache
WORKDIR /work
ENTRYPOINT ["/opt/ringmaster/bin/ringmaster"]
