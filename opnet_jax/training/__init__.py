"""A trainer that knows no model: it takes parameters, a loss and batches."""
