"""A fine-tuned transformer as a scorer for flipping."""
