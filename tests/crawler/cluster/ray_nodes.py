"""A real Ray cluster that neither listens on nor contacts anything but loopback."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.crawler.cluster.harness import family, kill_all
from tests.needs import ROOT, require

CONFINED = {
    # Without this, Ray finds its own address by opening a socket toward a public DNS server, and uses it.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # or the head still reports that they are off
    "RAY_AUTH_MODE": "token",
}
_NODE = {
    "node_ip_address": "127.0.0.1",
    "num_cpus": 2,
    "resources": {"TPU": 0},  # a TPU would be looked up in the cloud's metadata service
}


class RayCluster(ExitStack):
    """A head and a second node. A client needs `environment` beside `address`."""

    def __enter__(self):
        require(importlib.util.find_spec("ray"), "Ray")
        home = Path(self.enter_context(tempfile.TemporaryDirectory()))
        # Lacking this file, Ray asks three clouds' metadata services where it is, even with statistics off.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        own = {"HOME": str(home), "RAY_TMPDIR": str(home), "RAY_AUTH_TOKEN": os.urandom(16).hex()}
        self.environment = CONFINED | own
        self._keeper = self.enter_context(
            subprocess.Popen(
                [sys.executable, "-m", __name__],
                env=os.environ | self.environment,
                cwd=ROOT,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        self.callback(lambda: kill_all(family(self._keeper.pid)))
        self.address, self._second_node = self._keeper.stdout.readline().split()
        return self

    def kill_second_node(self):
        kill_all(family(int(self._second_node)))

    def actors(self):
        found = []
        for process in family(self._keeper.pid):
            with suppress(psutil.NoSuchProcess):
                found += [process] if "ForageWorker" in "".join(process.cmdline()) else []
        return found

    def addresses(self):
        """Both ends of every socket that the cluster has open."""
        pids = {process.pid for process in family(self._keeper.pid)}
        sockets = [each for each in psutil.net_connections() if each.pid in pids]
        return {end.ip.removeprefix("::ffff:") for each in sockets for end in (each.laddr, each.raddr) if end}


def _keep_nodes():
    """`ray start` adds no node to a cluster that is confined to loopback, but Ray's test helper does."""
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    cluster.add_node(**_NODE, include_dashboard=False, no_monitor=True)
    second = cluster.add_node(**_NODE)
    print(cluster.address, second.all_processes["raylet"][0].process.pid, flush=True)
    sys.stdin.read()  # ends if the tests die


if __name__ == "__main__":
    _keep_nodes()
