"""Pages, figures and tables for people to read and cite."""
