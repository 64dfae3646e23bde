"""How well a model works for each group, with intervals that treat units as the observations."""
