"""Stratified train, dev and test sets that share no unit and no text."""
