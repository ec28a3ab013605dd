"""Transcribes speech, and embeds sentences for topics and queries. Its models load at their first use."""

import os

# ONNX Runtime, which runs the voice detector, starts its uploader and stores a device id as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
