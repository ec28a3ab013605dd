"""The paper's decoding study: what wider beams cost, and what they change."""
