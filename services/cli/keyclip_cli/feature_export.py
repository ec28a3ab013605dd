"""Runs `features`."""

from pathlib import Path

import numpy as np

from keyclip.arrays import save_arrays
from keyclip.engines.local.engine import FEATURES_STEP, local_engine
from keyclip.local_video_paths import check_is_file
from keyclip.options import Options
from keyclip.schemas import feature_columns
from keyclip.schemas.features import FEATURE_VERSION
from keyclip.settings import Settings
from keyclip.storage.blobs import whole_file
from keyclip.storage.output_folder import check_new_file
from keyclip_cli.terminal import progress_bar, show_job, warn


def export_features(video: Path, output: Path, settings: Settings) -> None:
    check_is_file(video)
    check_new_file(output)
    with local_engine(settings) as engine, progress_bar() as show:
        job = engine.job(video, Options(sampling="full"), FEATURES_STEP)
        engine.run_one(job, lambda job: show_job(show, job))
        features = engine.features(job)
    arrays = {"features": features.matrix, "names": np.array(feature_columns.ALL), "embedding": features.embedding}
    with whole_file(output) as file:
        save_arrays(file, arrays | {"embedder": np.array(features.embedder), "version": np.array(FEATURE_VERSION)})
    for warning in features.video.warnings:
        warn(warning)
