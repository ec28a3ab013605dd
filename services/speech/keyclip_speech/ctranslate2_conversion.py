"""Converts Whisper or a sentence encoder for CTranslate2. A program of its own, so that workers never hold PyTorch."""

import sys
from pathlib import Path

import transformers
from ctranslate2.converters import TransformersConverter


def export(kind: str, source: Path, target: Path) -> None:
    TransformersConverter(str(source)).convert(
        str(target), quantization="int8" if kind == "transcriber" else None, force=True
    )
    transformers.AutoTokenizer.from_pretrained(source).backend_tokenizer.save(str(target / "tokenizer.json"))
    if kind == "transcriber":
        (target / "preprocessor_config.json").write_bytes((source / "preprocessor_config.json").read_bytes())


if __name__ == "__main__":
    export(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
