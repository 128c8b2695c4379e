"""MCPB bundles: a ZIP of a server and its dependencies, with a manifest."""
