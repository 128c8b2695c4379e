"""`mcplumb exec`: the entry that supplies, at start, what a client cannot say."""
