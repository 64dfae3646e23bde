"""`python -m spacy_fairtrain`, for where the command `fairtrain` is not on the PATH."""

from .cli import main

if __name__ == "__main__":
    main()
