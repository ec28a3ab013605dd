"""What a feature worker loads as it starts."""

import subprocess
import sys

# A fresh process, as other tests have imported much.
PROGRAM = """
import io, sys
import keyclip_features.steps
from keyclip_features import audio, faces

loaded = set(sys.modules)
audio.measure_audio(io.BytesIO(), None, range(1))
print(sorted(set(sys.modules) - loaded), faces._CASCADE.empty())
"""


def test_the_first_chunk_finds_the_audio_extractor_and_the_face_cascade_loaded():
    result = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert result.stdout == "[] False\n"
