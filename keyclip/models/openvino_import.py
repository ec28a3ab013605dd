"""OpenVINO, imported without its telemetry. Import it from here and nowhere else."""

import sys

# Importing openvino reports to Intel unless this package is missing, in which case it uses a silent stand-in.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

__all__ = ["openvino"]
