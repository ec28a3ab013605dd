"""The paper's captioner, which users train on their own pictures and words. It needs the `tensorflow` extra."""
