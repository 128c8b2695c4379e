"""Finding a server's program, starting it, and ending it with all that it started.

Handshakes, the launcher and the gateway all come here, so a server runs the same way under each of them.
"""
