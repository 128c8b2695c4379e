"""Locked servers: the same code and the same tools for everyone, started without a package runner."""
