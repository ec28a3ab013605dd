"""Runs docker-compose.yml's own commands and variables as local processes.

A volume becomes a folder, and a container's port a free one on loopback. Nothing else is changed.
"""

import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import psutil
import yaml
from huggingface_hub.constants import HF_HOME

from harness.servers import free_port, stop, wait_until
from keyclip.settings import Settings
from keyclip_cli.serve.redis_server import redis_program
from tests.support.repository_paths import ROOT

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
EXTRAS = {name: service["build"]["args"]["EXTRA"] for name, service in SERVICES.items() if "build" in service}


class Container:
    def __init__(self, name, stack, ports=None):
        self.name, self.service, self._stack = name, SERVICES[name], stack
        self.ports = ports or defaultdict(free_port)
        self._paths = {"/app": ROOT}
        for source, target, *_ in (volume.split(":") for volume in self.service.get("volumes", [])):
            self._paths[target] = stack.volume(source)
        if name == "init":  # Its three volumes lie side by side in one folder.
            (folder := stack.folder / "init-secrets").mkdir(exist_ok=True)
            for target in [target for target in self._paths if target.startswith("/secrets/")]:
                if not (link := folder / Path(target).name).exists():
                    link.symlink_to(self._paths[target])
            self._paths["/secrets"] = folder

    def url(self, port):
        return f"http://127.0.0.1:{self.ports[str(port)]}"

    def _localised(self, text):
        text = re.sub(r"\$\$|\$\{\w+:-(.*?)\}", lambda match: match[1] or "$", text).replace("0.0.0.0", "127.0.0.1")
        text = re.sub(
            r"(?:(?<=@)(\w+):)?\b(6379|8000|9090|9464)\b",
            lambda m: f"127.0.0.1:{self._stack.running[m[1]][0].ports[m[2]]}" if m[1] else str(self.ports[m[2]]),
            text,
        )
        paths = "|".join(sorted(self._paths, key=len, reverse=True))
        return re.sub(rf"(?<![\w/])({paths})\b", lambda match: str(self._paths[match[1]]), text)

    def _process(self, command):
        own = {name: self._localised(value) for name, value in self.service.get("environment", {}).items() if value}
        outer = {name: value for name, value in os.environ.items() if not name.startswith("KEYCLIP_")}
        programs = [Path(sys.executable).parent, redis_program(Settings()).parent, outer["PATH"]]
        if environment := self._stack.environments.get(EXTRAS.get(self.name)):
            programs.insert(0, environment / "bin")
            outer.pop("PYTHONPATH", None)
        elif "PYTHONPATH" in own:
            own["PYTHONPATH"] += os.pathsep + outer.get("PYTHONPATH", "")
        return {
            "args": [self._localised(part) for part in command],
            "env": outer | own | {"PATH": os.pathsep.join(map(str, programs))},
            "cwd": self._paths.get(self.service.get("working_dir"), self._stack.folder),
        }

    def start(self):
        process = psutil.Popen(**self._process(self.service["entrypoint"] + self.service.get("command", [])))
        self._stack.callback(stop, process)
        self._stack.running[self.name].append(self)
        return self

    def run(self, *arguments):
        """As `docker compose run`. Returns what it printed."""
        command = self._process([*self.service["entrypoint"], *arguments])
        return subprocess.run(**command, stdout=subprocess.PIPE, text=True, check=True, timeout=600).stdout

    def is_healthy(self):
        check = self._process(self.service["healthcheck"]["test"][1:])
        return subprocess.run(**check, capture_output=True, check=False, timeout=60).returncode == 0


class Stack(ExitStack):
    """`environments` has a Python environment for an extra. The others use the tests' own."""

    def __init__(self, folder, environments=None):
        super().__init__()
        self.folder, self.environments, self.running = folder, environments or {}, defaultdict(list)
        (self.volume("models") / "keyclip").symlink_to(Settings().cache_dir)
        (self.volume("models") / "huggingface").symlink_to(HF_HOME)

    def volume(self, source):
        if not (folder := self.folder / source).exists():
            shutil.copytree(ROOT / source, folder) if source.startswith("./") else folder.mkdir()
        return folder

    def up(self, **replicas):
        """Redis, the gateway and the workers."""
        self.init_output = Container("init", self).run()
        wait_until(Container("redis", self).start().is_healthy)
        for name in EXTRAS.keys() - {"init", "locust"}:
            for _ in range(replicas.get(name, 1)):
                Container(name, self).start()
        self.secrets = dict(line.split("=", 1) for line in Container("init", self).run("--show").splitlines())
        self.url = self.running["gateway"][0].url(8000)

    def start_prometheus(self):
        """With the addresses that Compose's DNS would give, and quicker scrapes. Returns its URL."""
        path = self.volume("./deploy/prometheus") / "prometheus.yml"
        config = yaml.safe_load(path.read_text())
        config["global"]["scrape_interval"] = "1s"
        for job in config["scrape_configs"]:
            (lookup,) = job.pop("dns_sd_configs")
            found = [replica.url(lookup["port"]) for name in lookup["names"] for replica in self.running[name]]
            job["static_configs"] = [{"targets": [url.removeprefix("http://") for url in found]}]
        path.write_text(yaml.safe_dump(config))
        return Container("prometheus", self).start().url(9090)
