import pytest


@pytest.fixture
def base(repo):
    """A commit that passes, and bans `drop_*`."""
    repo.config(policy={"forbid": {"tools": ["drop_*"]}})
    repo.lock()
    return repo.commit()
