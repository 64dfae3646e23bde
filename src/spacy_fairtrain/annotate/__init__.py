"""Running a model over a corpus, and exporting what it finds."""
