"""What the two HTTP transports share."""

from mcplumb_verifier.channels.base import Channel, Listener
from mcplumb_verifier.channels.endpoint import Endpoint
from mcplumb_verifier.launch import Remote
from mcplumb_verifier.tokens import TokenStore


class RemoteChannel(Channel):
    """A channel to a server at an address."""

    def __init__(self, remote: Remote, listener: Listener, tokens: TokenStore | None) -> None:
        super().__init__(listener)
        self._endpoint = Endpoint(remote, tokens)

    @property
    def signed_in(self) -> bool:
        return self._endpoint.bearer.has_token

    async def close(self) -> None:
        await super().close()
        await self._say_goodbye()
        await self._endpoint.close()

    async def _say_goodbye(self) -> None:
        """Tell the server that we are leaving, if the transport has a way to."""
