"""What an installation fetches: PyTorch's build, the libraries that wait for their first use, and Redis."""
