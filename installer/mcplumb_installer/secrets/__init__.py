"""Secrets: finding them, keeping them apart, masking them, and filling them in to start a server."""
