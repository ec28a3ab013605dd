"""Runs the shipped nginx site before a server, with a certificate of its own."""

import shutil
import ssl
import subprocess
from contextlib import contextmanager

import httpx
import psutil
import pytest

from harness.servers import free_port, stop, wait_until
from tests.support.repository_paths import ROOT

_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def behind_nginx(url, folder):
    """The proxy's URL."""
    if not shutil.which("nginx") or not shutil.which("openssl"):
        pytest.skip("needs nginx and openssl")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=keyclip"
    subprocess.run([*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True)
    address, site = f"127.0.0.1:{free_port()}", (ROOT / "deploy/nginx.conf").read_text()
    for shipped, own in {"443": address, "/etc/ssl/keyclip": str(folder), "http://127.0.0.1:8000": url}.items():
        assert shipped in site
        site = site.replace(shipped, own, 2)
    paths = "".join(f"{kind}_temp_path {kind};" for kind in _TEMPORARY)
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log access.log; {paths}\n{site}}}")
    process = psutil.Popen(["nginx", "-p", folder, "-e", "stderr", "-c", "nginx.conf"])
    try:
        trusted = ssl.create_default_context(cafile=folder / "fullchain.pem")
        wait_until(lambda: httpx.get(f"https://{address}/livez", verify=trusted).is_success, 30)
        yield f"https://{address}"
    finally:
        stop(process)
