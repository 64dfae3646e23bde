"""`fairtrain label`: the page on which people annotate, and what goes on behind it."""
