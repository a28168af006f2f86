import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from graphmind import Workspace

pytest.register_assert_rewrite("tests.projects")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _private_environment():
    """No test sees the user's workspace, worker or git settings, and an internal error is never just a status line."""
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(prefix="gm") as folder:
        for name in [name for name in os.environ if name.startswith("GRAPHMIND_") or name.endswith("_PROJECT_DIR")]:
            patch.delenv(name)
        for name in ("XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            patch.setenv(name, folder)
        patch.setenv("GRAPHMIND_DEBUG", "1")
        yield


@pytest.fixture
def project(tmp_path):
    """Writes a project in the format of `tests/projects.py`, and opens it."""
    from tests.projects import write_project

    opened = []

    def make(text="", **options):
        (tmp_path / "project").mkdir(exist_ok=True)
        if text:
            write_project(tmp_path / "project", text)
        opened.append(Workspace(tmp_path / "project", **options))
        return opened[-1]

    yield make
    for workspace in opened:
        workspace.close()
