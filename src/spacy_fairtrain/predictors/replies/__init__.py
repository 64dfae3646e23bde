"""Reading what a language model or a script wrote, and placing its names in the text."""
