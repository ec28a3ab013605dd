"""The values that steps pass on, and the formats that are stored."""
