import os

# Nothing in the tests may look for a cloud: no TPU metadata, no Google credentials.
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["NO_GCE_CHECK"] = "true"
os.environ["TFDS_DISABLE_GCS"] = "1"

from hypothesis import settings

from sentcomp.cache import cache_compilations

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
cache_compilations()
