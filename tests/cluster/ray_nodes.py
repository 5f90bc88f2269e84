"""A real Ray cluster that neither listens on nor contacts anything but loopback."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
from aiohttp.test_utils import unused_port

from tests.cluster.harness import family, kill_all, wait_until
from tests.needs import require

_CONFINED = {
    # Without this, Ray finds its own address by opening a socket toward a public DNS server, and uses it.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
}
_NODE = [
    "--node-ip-address=127.0.0.1",
    "--num-cpus=2",
    "--num-gpus=0",
    '--resources={"TPU": 0}',  # a TPU would be looked up in the cloud's metadata service
    "--object-store-memory=80000000",
    "--dashboard-agent-listen-port=0",
    "--min-worker-port=0",
    "--max-worker-port=0",
    "--disable-usage-stats",
    "--block",
]


class RayCluster(ExitStack):
    """A head and a second node. A client needs `environment` beside `address`."""

    def __enter__(self):
        require(importlib.util.find_spec("ray"), "Ray")
        self._home = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="ray-")))
        # Lacking this file, Ray asks three clouds' metadata services where it is, even with statistics off.
        (self._home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        self.environment = _CONFINED | {"HOME": str(self._home), "RAY_AUTH_TOKEN": os.urandom(16).hex()}
        port = unused_port()
        self.address = f"127.0.0.1:{port}"
        self.nodes = []
        try:
            self._start("--head", f"--port={port}", "--include-dashboard=false", f"--temp-dir={self._home}")
            self._start(f"--address={self.address}")
        except BaseException:
            self.close()
            raise
        return self

    def kill_second_node(self):
        kill_all(family(self.nodes[1].pid))

    def addresses(self):
        """Both ends of every socket that the cluster has open."""
        pids = {process.pid for node in self.nodes for process in family(node.pid)}
        sockets = [each for each in psutil.net_connections() if each.pid in pids]
        return {end.ip.removeprefix("::ffff:") for each in sockets for end in (each.laddr, each.raddr) if end}

    def _start(self, *arguments):
        log = self._home / f"node-{len(self.nodes)}.log"
        with log.open("w") as output:
            node = subprocess.Popen(
                [sys.executable, "-u", "-m", "ray.scripts.scripts", "start", *_NODE, *arguments],
                env=os.environ | self.environment,
                cwd=self._home,
                stdout=output,
                stderr=output,
            )
        self.nodes.append(node)
        self.callback(node.wait)
        self.callback(lambda: kill_all(family(node.pid)))
        wait_until(lambda: "runtime started" in log.read_text() or node.poll() is not None, "a Ray node")
        assert node.poll() is None, log.read_text()
