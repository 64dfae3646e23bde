"""Steps that train or run several models to answer one question."""
