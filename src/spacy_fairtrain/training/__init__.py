"""Training a model, and the experiments that train several."""
