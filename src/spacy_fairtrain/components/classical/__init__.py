"""The parts of the component that wraps a scikit-learn learner."""
