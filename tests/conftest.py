import os

# Nothing in the tests may look for a cloud: no TPU metadata, no Google credentials.
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["NO_GCE_CHECK"] = "true"
os.environ["TFDS_DISABLE_GCS"] = "1"
# The tests spend far longer compiling than running.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")

import pytest
from hypothesis import settings

from sentcomp import InputError
from sentcomp.cache import cache_compilations

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
cache_compilations()

SLOWEST_FILES = ("test_devices", "test_compressor", "test_check_accelerator", "test_sweep")


def pytest_collection_modifyitems(items):
    """Started last, a slow file would leave the other worker idle."""
    items.sort(key=lambda item: item.path.stem not in SLOWEST_FILES)


@pytest.fixture(scope="session")
def needs_hub():
    from sentcomp.neural.config import DEFAULT_ENCODER
    from sentcomp.neural.pretrained import load_pretrained

    try:
        load_pretrained(DEFAULT_ENCODER)
    except InputError as error:
        if "cannot download" not in str(error):
            raise
        pytest.skip(str(error))
