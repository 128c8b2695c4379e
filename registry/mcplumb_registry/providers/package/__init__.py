"""Packages and images that the user names outright, with no listing: `npm:NAME`, `pypi:NAME` and `oci:IMAGE`.

Each is looked up by the tool that will run it, so the user's mirrors, scopes and credentials apply.
"""
