"""Signing in as a program."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from fixtures.servers.providers import Entra
from mcplumb_verifier.check import check
from mcplumb_verifier.errors import NeedsLogin
from mcplumb_verifier.launch import OAuthClient, Remote
from tests.verifier.peers import call, in_session


@pytest.fixture
def robot(server):
    server.issuer.clients["robot"] = "s3cret-of-the-robot"

    def remote(secret="s3cret-of-the-robot", client_id="robot"):
        return Remote(server.url, oauth=OAuthClient(client_id, secret, grant="client_credentials"), account="ci")

    return remote


def test_no_login_no_browser_and_one_token_for_all(server, tokens, robot):
    for name in ("authorization_endpoint", "code_challenge_methods_supported"):
        del server.issuer.metadata[name]
    with ThreadPoolExecutor(4) as pool:
        assert {report.status for report in pool.map(lambda _: check(robot(), tokens=tokens), range(4))} == {"ok"}
    assert [scopes for _, scopes in server.issuer.access_tokens.values()] == [["read"]]
    assert not any("s3cret" in path.read_text() for path in tokens.folder.iterdir())


def test_a_session_without_a_store_outlives_its_token_and_gains_a_scope(server, robot):
    server.scopes["tools/call"] = "write"

    async def work(session):
        with pytest.raises(NeedsLogin, match="more access: write"):
            await call(session, "echo")
        await call(session, "echo")
        server.issuer.access_tokens.clear()
        return await call(session, "echo", n=1)

    assert in_session(robot(), work) == {"n": 1}


@pytest.mark.parametrize(
    ("secret", "message"),
    [("wrong", "invalid_client"), (None, "need a client id"), ("-----BEGIN PRIVATE KEY-----", "key cannot be used")],
)
def test_bad_credentials_fail_with_their_cause(tokens, robot, secret, message):
    report = check(robot(secret), tokens=tokens)
    assert report.status == "failed" and message in report.detail


def test_neither_a_persons_token_nor_an_earlier_secrets_is_used(tokens, login, robot):
    login()
    login(account="ci", client_id="robot", client_secret="s3cret-of-the-robot")
    assert check(robot("wrong"), tokens=tokens).status == "failed"
    assert check(robot(), tokens=tokens).status == "ok"
    assert check(robot("mistyped later"), tokens=tokens).status == "failed"


def test_the_secret_does_not_follow_the_server_to_a_new_issuer(serve, server, tokens, robot):
    check(robot(), tokens=tokens)
    other = serve(oauth=True)
    server.issuer.access_tokens.clear()
    server.issuer.resource_metadata["authorization_servers"] = [other.origin]
    assert "another issuer" in check(robot(), tokens=tokens).detail
    assert {request.method for request in other.requests} == {"GET"}


def test_a_departing_issuer_gets_the_secret_only_once_it_is_accepted(server, tokens, login, robot):
    server.issuer = Entra(server.origin)
    server.issuer.clients["robot"] = secret = robot().oauth.client_secret
    report = check(robot(), tokens=tokens)
    assert report.status == "needs-login" and "--trust-issuer" in report.hint
    assert "/token" not in [request.path for request in server.requests]
    login(account="ci", trust=bool, client_id="robot", client_secret=secret, grant="client_credentials")
    server.issuer.access_tokens.clear()
    assert check(robot(), tokens=tokens).status == "ok"


@pytest.mark.parametrize("algorithm", ["ES256", "RS256"])
def test_a_private_key_signs_an_assertion_and_is_never_sent(server, robot, algorithm):
    key = ec.generate_private_key(ec.SECP256R1()) if algorithm == "ES256" else rsa.generate_private_key(65537, 2048)

    def token(request):
        assert b"PRIVATE" not in request.body and "authorization" not in request.headers
        form = dict(parse_qsl(request.body.decode()))
        claims = jwt.decode(form["client_assertion"], key.public_key(), [algorithm], audience=server.origin)
        return server.issuer.token(form | {"client_secret": server.issuer.clients[claims["sub"]]}, None)

    server.routes["/token"] = token
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    assert check(robot(pem)).status == "ok"
