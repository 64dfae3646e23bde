"""Running a model over a whole corpus, and counting what it finds."""
