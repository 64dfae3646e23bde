"""A language model at an OpenAI-compatible address, as a predictor."""
