# Captions on an NVIDIA GPU: docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --build

x-gpu: &gpu
  resources:
    reservations:
      devices:
        - {driver: nvidia, count: 1, capabilities: [gpu, compute, utility]}

services:
  captioner:
    build:
      args: {TORCH_BACKEND: ""}
    # Without a usable GPU it says so, and does not caption slowly on the processor.
    environment: {KEYCLIP_DEVICE: cuda}
    deploy: *gpu

  # The study records the GPU's use.
  locust:
    deploy: *gpu
