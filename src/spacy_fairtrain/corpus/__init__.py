"""From the files that researchers have to DocBins."""
