"""From files to records to Docs, with every annotation accounted for."""
