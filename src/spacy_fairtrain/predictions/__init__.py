"""Reading other systems' output, and aligning it with the gold."""
