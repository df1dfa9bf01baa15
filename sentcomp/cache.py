"""Where downloads and compiled programs are kept between runs."""

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    return Path(os.environ.get("SENTCOMP_CACHE") or platformdirs.user_cache_dir("sentcomp"))


def cache_compilations() -> None:
    """Lets later runs reuse compiled programs, unless the caller has set JAX's cache already."""
    import jax

    if jax.config.values["jax_compilation_cache_dir"]:
        return
    folder = cache_dir() / "jax"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return  # a read-only home only costs compilation time
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
