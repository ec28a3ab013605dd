"""Keeps unit tests from models, servers and the network, so that they run anywhere and stay quick."""

import socket

import pytest


@pytest.fixture(autouse=True)
def _no_models_or_connections(monkeypatch, tmp_path_factory):
    def refuse(*_arguments, **_keywords):
        pytest.fail("A test that needs a model, a server or the network belongs in tests/integration.")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    # With an empty cache, any model has to be asked of the hub.
    monkeypatch.setenv("KEYCLIP_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
