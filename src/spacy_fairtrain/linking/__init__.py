"""From names to the entries of a register. Nothing here reads a file, or imports spaCy early."""
