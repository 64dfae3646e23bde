"""One file for each step: its function, which needs no project, and what it reads and writes."""
