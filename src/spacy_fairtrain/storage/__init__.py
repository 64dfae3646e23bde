"""Finding, reading and writing files, and telling whose they are."""
