"""Makes sentences shorter. Everything not named here is internal."""

from sentcomp.compressor import Compressor
from sentcomp.errors import InputError
from sentcomp.results import Alternative, Compression, Word

__all__ = ["Alternative", "Compression", "Compressor", "InputError", "Word"]
