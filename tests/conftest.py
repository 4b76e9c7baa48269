import pytest
import registries
from hypothesis import HealthCheck, settings
from support import Repo

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def registry(repo):
    with registries.running(repo) as running:
        yield running
