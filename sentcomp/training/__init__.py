"""From a config and text files to a trained model, for each method."""
