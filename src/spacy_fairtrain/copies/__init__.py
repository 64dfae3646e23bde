"""Finding near-duplicates: texts that share a passage, however it is misread."""
