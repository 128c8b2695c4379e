"""A local copy of the registries' listings, and how it is ranked."""
