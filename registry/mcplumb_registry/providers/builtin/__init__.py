"""The listings that ship with mcplumb, which need no account and no registry."""
