"""Run folders and exported models: their manifest, their lock and their logs."""
