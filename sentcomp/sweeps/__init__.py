"""Variants of one config, each trained with several seeds, scored and compared."""
