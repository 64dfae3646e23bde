"""Numbers, sentences and tables for a terminal or a notebook."""
