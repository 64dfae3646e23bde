"""The steps as functions, with results that show themselves. api.py hands them out."""
