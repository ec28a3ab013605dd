"""Names, downloads and converts the pretrained models."""
