"""Each client's files and dialect. No module here knows two clients but `table`, which lists them all."""
