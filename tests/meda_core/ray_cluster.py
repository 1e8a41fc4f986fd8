"""A real Ray cluster on loopback, which asks nothing of any other host."""

import secrets
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

_NODE = {
    "node_ip_address": "127.0.0.1",
    "resources": {"TPU": 0},  # Ray would ask a cloud's metadata address about one.
    "object_store_memory": 80 * 2**20,
    "include_log_monitor": False,
}


@contextmanager
def local_cluster():
    """Gives the address of a head without CPUs, and the raylets of two nodes with one each."""
    # Not under tmp_path, which is too long for the name of a socket.
    with TemporaryDirectory(dir="/tmp") as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_USAGE_STATS_REPORT_URL", "nowhere")  # Or Ray reports that they are off.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps 127.0.0.1 as it is.
        patch.setenv("RAY_memory_monitor_refresh_ms", "0")  # Other tests share the memory.
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            with chdir(folder), pytest.MonkeyPatch.context() as for_nodes:
                # Without this file Ray asks the metadata addresses, even with statistics off.
                Path("ray_bootstrap_config.yaml").write_text("{}")
                for_nodes.setenv("HOME", folder)
                for_nodes.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
                cluster.add_node(num_cpus=0, include_dashboard=False, no_monitor=True, **_NODE)
                nodes = [cluster.add_node(num_cpus=1, **_NODE) for _ in range(2)]
            pids = [node.all_processes["raylet"][0].process.pid for node in nodes]
            yield cluster.address, list(map(psutil.Process, pids))
        finally:
            cluster.shutdown()


def kill(raylet):
    """With all its workers, as if the machine lost power."""
    for process in [raylet, *raylet.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
