# Any Debian 12 or later will do. One that has no Node gets Debian's, which is older.
ARG BASE=node:24-bookworm-slim
FROM ${BASE}

# Compiling every library pays only in an image that many jobs use, as a release's is.
ARG UV_COMPILE_BYTECODE=false
COPY . /opt/mcp-gate/source/
# One step, so that nothing that is removed stays in a layer.
RUN sh /opt/mcp-gate/source/runner/build-image

# No shell: it would drop the inputs whose names have hyphens. With -I, a workspace's own gate/ is never imported.
ENTRYPOINT ["/opt/mcp-gate/env/bin/python", "-I", "-m", "gate.action", "--run-as=mcp-server"]
