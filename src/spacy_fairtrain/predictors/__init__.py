"""Whatever annotates texts, behind the one protocol `Predictor`."""
