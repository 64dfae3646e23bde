"""What a saved model needs in order to load and predict. spaCy imports these at start-up."""
