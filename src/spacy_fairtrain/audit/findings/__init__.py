"""The conclusions that follow from an audit's tables, and their wording."""
