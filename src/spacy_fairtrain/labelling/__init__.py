"""People's annotations: the store of their answers, and the batches that go in and out of it."""
