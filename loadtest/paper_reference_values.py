"""The figures of the paper's section 6.2, by the column that measures the same here."""

from typing import NamedTuple

SETUP = "1000 sequential HD videos of 30 s to 10 min, on a Ryzen 5 5600X (six cores) with an RTX 4070 and 32 GB"


class Spread(NamedTuple):
    """None where it is not given."""

    mean: float | None = None
    deviation: float | None = None
    most: float | None = None


_TOTAL = Spread(98.55, 55.55, 272.79)
MEASURES = {
    "video_s": ("Video length, s", Spread(315.53, 165.95)),
    "rps": ("RPS (1 / total time)", Spread(0.02, 0.02, 0.14)),
    "without_render_s": ("Total time without render, s", _TOTAL),
    "total_s": ("Total time, s", Spread()),
    "queued_s": ("Wait for the first step, s", Spread()),
    "save_s": ("save, s", Spread(2.92, 1.64)),
    "extract_features_s": ("extract_features, s", Spread(83.37, 47.08, 233.0)),
    "classify_s": ("classify, s", Spread(6.24)),
    "cluster_s": ("cluster, s", Spread(2.08, 1.18)),
    "drop_s": ("drop, s", Spread(0.62, 0.35)),
    "caption_s": ("caption, s", Spread(3.33)),
    "render_s": ("render, s", Spread()),
    "cpu_percent": ("CPU, %", Spread(34.19, 17.33, 86.71)),
    "gpu_percent": ("GPU, %", Spread(50.96, 24.13, 100.0)),
    "memory_percent": ("Memory, %", Spread(55.62, 11.55, 93.8)),
    "server_mb": ("The server's memory, MB", Spread()),
}
CAPTION_WORDS = {1: 11.48, 3: 14.9, 5: 15.52, 10: 16.16}
CAPTION_S = {1: 0.51, 3: 0.67, 5: 0.8, 10: 1.11}
