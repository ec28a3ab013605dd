# One service's image: docker build -f deploy/Dockerfile --build-arg EXTRA=features .
FROM python:3.14-slim-trixie AS build
# OpenTimelineIO has no wheel for this Python.
RUN apt-get update && apt-get install -y --no-install-recommends g++ make
RUN pip install --no-cache-dir uv && python -m venv /opt/venv
WORKDIR /source
ENV VIRTUAL_ENV=/opt/venv UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 CMAKE_ARGS=-DPYBIND11_FINDPYTHON=ON
ARG EXTRA
# `auto` takes PyTorch's CPU build, or the ordinary one where PyTorch's index cannot be reached. Empty takes the
# ordinary one, with CUDA. Any other value names a build of that index, such as cpu or cu130.
ARG TORCH_BACKEND=auto
ARG KEYCLIP_TORCH_INDEX
COPY pyproject.toml constraints.txt keyclip/install/pytorch_build.py ./
# A container cannot add packages when it runs, so the images that load a detector or an embedder have timm.
RUN case "$EXTRA" in features|captioner) timm=--extra=timm ;; esac \
 && uv pip compile --quiet -c constraints.txt pyproject.toml --extra "$EXTRA" $timm -o /tmp/pins.txt \
 && KEYCLIP_TORCH_BUILD=${TORCH_BACKEND:-pypi} "$VIRTUAL_ENV/bin/python" -P pytorch_build.py /tmp/pins.txt torch torchvision \
 && uv pip install -c constraints.txt -r pyproject.toml --extra "$EXTRA" $timm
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
