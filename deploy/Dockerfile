# One service's image: docker build -f deploy/Dockerfile --build-arg EXTRA=features .
FROM python:3.14-slim-trixie AS build
# OpenTimelineIO has no wheel for this Python.
RUN apt-get update && apt-get install -y --no-install-recommends g++ make
RUN pip install --no-cache-dir uv && uv venv /opt/venv
WORKDIR /source
ENV VIRTUAL_ENV=/opt/venv UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 CMAKE_ARGS=-DPYBIND11_FINDPYTHON=ON
ARG EXTRA
# Empty takes PyTorch's default build, with CUDA.
ARG TORCH_BACKEND=cpu
COPY pyproject.toml constraints.txt ./
RUN uv pip install ${TORCH_BACKEND:+--torch-backend=$TORCH_BACKEND} -c constraints.txt -r pyproject.toml --extra "$EXTRA"
COPY . .
RUN uv pip install --no-deps .

FROM python:3.14-slim-trixie
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home keyclip \
 && install -d -o keyclip /data /cache /studies /secrets/redis /secrets/gateway /secrets/grafana
COPY --from=build /opt/venv /opt/venv
WORKDIR /app
COPY --chown=keyclip deploy/make_secrets.py deploy/
COPY --chown=keyclip harness harness
COPY --chown=keyclip loadtest loadtest
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
ENTRYPOINT ["keyclip"]
