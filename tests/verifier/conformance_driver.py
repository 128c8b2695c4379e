"""The client that the official conformance suite runs: the commands' own session, sign-in and token store."""

import asyncio
import json
import os
import sys

from mcplumb_installer.host import Host
from mcplumb_installer.secrets.store import Tokens
from mcplumb_verifier import protocol
from mcplumb_verifier.channels.base import Listener
from mcplumb_verifier.errors import NeedsLogin
from mcplumb_verifier.launch import OAuthClient, Remote
from mcplumb_verifier.oauth.login import login
from mcplumb_verifier.session import Session

CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
SCENARIO = os.environ.get("MCP_CONFORMANCE_SCENARIO", "")
LOGINS = 3  # How often this user is willing to run `mcp login`.


class User(Listener):
    """Accepts every form as it is offered."""

    wants_notifications = True

    async def answer(self, request):
        if request["method"] != "elicitation/create":
            return await super().answer(request)
        fields = request["params"]["requestedSchema"].get("properties", {})
        content = {name: field["default"] for name, field in fields.items() if "default" in field}
        return protocol.success(request["id"], {"action": "accept", "content": content})


async def use_everything(remote):
    async with Session(remote, User(), Tokens(Host())) as session, asyncio.timeout(30):
        await session.open({"elicitation": {}})
        offered = session.greeting.get("capabilities", {})
        tools = await session.list_tools() if "tools" in offered else []
        calls = CONTEXT.get("toolCalls") or [{"name": tool["name"], "arguments": {"a": 2, "b": 3}} for tool in tools]
        for call in calls:
            await session.call("tools/call", call)
        if "resources" in offered:
            for resource in (await session.call("resources/list"))["resources"]:
                await session.call("resources/read", {"uri": resource["uri"]})
        if "prompts" in offered:
            for prompt in (await session.call("prompts/list"))["prompts"]:
                await session.call("prompts/get", {"name": prompt["name"]})


def main(url):
    client = OAuthClient(
        CONTEXT.get("client_id"),
        CONTEXT.get("client_secret") or CONTEXT.get("private_key_pem"),
        grant="client_credentials" if "client-credentials" in SCENARIO else "authorization_code",
        client_metadata_url="https://conformance-test.local/client-metadata.json",
    )
    # The stateless scenarios fail a client that opens with `initialize`, as we do unless an entry pins its protocol.
    remote = Remote(url, oauth=client, protocol=os.environ["MCP_CONFORMANCE_PROTOCOL_VERSION"], account="driver")
    for _ in range(LOGINS):
        try:
            return asyncio.run(use_everything(remote))
        except NeedsLogin:
            login(remote, Tokens(Host()), show=print, timeout=30)
    sys.exit("The server still asks for a sign-in.")


if __name__ == "__main__":
    main(sys.argv[-1])
