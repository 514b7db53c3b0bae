import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Tests never touch the user's own cache of fits."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUDITGEN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
