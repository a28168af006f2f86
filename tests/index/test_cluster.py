"""A real scheduler, and workers in processes of their own."""

import subprocess
import sys

import numpy as np
import pytest
from distributed import LocalCluster

from graphmind import UsageError, Workspace
from graphmind.dispatch.session import Session
from graphmind.index import cluster
from graphmind.index.context import Caller
from graphmind.index.manager import IndexManager
from graphmind.retrieval.cluster_model import ClusterModel
from graphmind.retrieval.local_model import LocalModel
from graphmind.retrieval.models import ModelSettings
from tests.index.test_updates import contents, rebuilt
from tests.processes import wait_until


def test_a_cluster_build_equals_a_local_one_whoever_dies(tmp_path, monkeypatch):
    root = tmp_path / "chain"
    root.mkdir()
    for number in range(600):
        (root / f"m{number}.py").write_text(
            f"import m{number // 2}\ndef f{number}(): m{number // 2}.f{number // 2}()\n"
        )
    local = rebuilt(root, tmp_path / "scratch")
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True) as scheduler:
        address = scheduler.scheduler_address
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1", "--no-nanny"]
        worker += ["--no-dashboard", "--host=127.0.0.1", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen(worker, cwd="/", stderr=subprocess.DEVNULL) for _ in range(2)]
        session = Session(str(root))
        try:
            wait_until(lambda: len(scheduler.scheduler.workers) == 2)
            session.index_manager.progress = lambda stage, done, _: (
                stage == "reading" and done > 100 and workers[0].kill()
            )
            answer = session.call("index", {"scheduler": address}, Caller()).result
            assert workers[0].wait(5) == -9 and (answer["cluster_jobs"], answer["warning"]) == (19, None)
            assert contents(session.index_manager) == local

            model, texts = LocalModel(ModelSettings.from_environment().model), ["fire the kiln", "glaze a pot"] * 40
            connected = cluster.Cluster(address)
            assert np.array_equal(ClusterModel(model, connected).embed(texts), model.embed(texts))
            assert connected.jobs_done == 2

            # With no worker left, the rest is done here.
            monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0)
            index_manager = IndexManager(root)
            index_manager.cluster, index_manager.progress = connected, lambda *_: workers[1].kill()
            index_manager.refresh(rebuild=True)
            assert connected.abandoned and contents(index_manager) == local
            index_manager.close()
            connected.close()
        finally:
            session.close()
            for process in workers:
                process.kill()
                process.wait()


def test_a_scheduler_that_cannot_be_used_is_named(project):
    workspace: Workspace = project("=== a.py\nx = 1")
    with pytest.raises(UsageError, match="no Dask scheduler answers at pigeon://"):
        workspace.index(scheduler="pigeon://127.0.0.1:1")
    with pytest.raises(UsageError, match="only where commands are allowed"):
        Session(str(workspace.path)).call("index", {"scheduler": "pigeon://x"}, Caller(allow_commands=False))
