"""Signing in to remote servers. Everything here is synchronous, and refuses URLs that are not safe."""
