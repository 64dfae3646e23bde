"""What other systems predicted: reading it, aligning it with the gold, and comparing it."""
