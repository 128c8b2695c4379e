"""Each request, turned into a plan. Nothing here starts a server or writes a file."""
