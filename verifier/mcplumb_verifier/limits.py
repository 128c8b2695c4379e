"""How much a server may say, and how long it may take."""

MIB = 1024 * 1024

MESSAGE_BYTES = 32 * MIB  # One line, event or body.
SKIPPED_BYTES = 512 * MIB  # A longer line is not skipped to its end, as it may have none.
CHECK_BYTES = 64 * MIB  # All that a server writes during a check, its log included.
CHECK_MESSAGES = 20_000  # Stray lines count too.
PAGES = 1000
INPUT_ROUNDS = 10  # How often one request may come back as `input_required`.
LOGIN_ROUNDS = 3  # How often one login may go back to the browser.
REDIRECTS = 5
OAUTH_BYTES = MIB

START_SECONDS = 30.0
DOWNLOAD_SECONDS = 180.0
LOGIN_SECONDS = 300.0
CONNECT_SECONDS = 10.0
RECONNECT_SECONDS = 30.0  # The longest pause before a stream of notifications is opened again.
PROBE_SECONDS = 5.0  # A second guess at the era or transport, which a server may meet with silence.
