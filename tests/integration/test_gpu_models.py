"""The PyTorch models that a GPU would run, run on the processor, agree with the converted ones."""

import numpy as np
import pytest
import torch
from PIL import Image

from keyclip.arrays import unit_rows
from keyclip.models.download import model_folder
from keyclip.models.object_detection import DetectorNetwork
from keyclip.models.openvino_model import OpenVinoModel
from keyclip.models.torch_networks import TorchModel
from keyclip.models.vision_network import SYMMETRIC, VisionNetwork
from keyclip.settings import Settings
from keyclip_captioner.openvino_caption_model import OpenVinoCaptionModel
from keyclip_captioner.pretrained_captioner import PretrainedCaptioner
from keyclip_captioner.torch_caption_model import TorchCaptionModel
from tests.support.synthetic_videos import drifting

PICTURES = [drifting(name, 0, (640, 360)) for name in ("china", "portrait", "flower")]
PROCESSOR = torch.device("cpu")


def both_runtimes(kind, name):
    return TorchModel(kind, model_folder(name, Settings()), PROCESSOR), OpenVinoModel(kind, Settings())


def test_a_batch_of_image_vectors():
    pictures = [*PICTURES, np.rot90(PICTURES[0])]
    batched, converted = (
        unit_rows(np.array([vector for (vector,) in VisionNetwork(model, (256, 144), SYMMETRIC).each(pictures)]))
        for model in both_runtimes("image_encoder", Settings().image_text_model)
    )
    assert (batched * converted).sum(axis=1).min() > 0.99


def test_a_batch_of_detections():
    for model in both_runtimes("detector", Settings().detector):
        network = DetectorNetwork(model, (320, 192))
        sure = [
            {network.names[index] for index in own.classes[own.confidences > 0.7]} for own in network.each(PICTURES)
        ]
        assert ["person" in names for names in sure] == [False, True, False]


@pytest.mark.slow
def test_captions_equal_those_of_the_models_own_generation():
    folder, pictures = model_folder(Settings().captioner, Settings()), list(map(Image.fromarray, PICTURES[1:]))
    model = TorchCaptionModel(folder, PROCESSOR, torch.float32)
    captioner = PretrainedCaptioner(model, folder)
    encoded = captioner.encode(pictures)
    for tokens, answers in zip(encoded, captioner.write(encoded, 1), strict=True):
        for prompt, answer in zip(map(np.array, model.setup.prompts), answers, strict=True):
            embeddings = model.embed(prompt).copy()
            embeddings[prompt == model.setup.image_token] = tokens
            generated = model.network.generate(inputs_embeds=torch.tensor(embeddings)[None], max_new_tokens=4)
            assert answer.startswith("A" + captioner.tokenizer.decode(generated[0].tolist()))

    converted = PretrainedCaptioner(OpenVinoCaptionModel(Settings()), folder).encode(pictures)
    assert np.corrcoef(converted.ravel(), encoded.ravel())[0, 1] > 0.98
