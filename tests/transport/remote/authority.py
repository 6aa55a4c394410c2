"""A server that is its own OAuth authorization server, with refresh tokens that work once."""

import itertools
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.transport.remote.server import Server, text_result


class ProtectedServer(Server):
    """Its tool says who is calling."""

    def __init__(self):
        super().__init__()
        self.user, self.lifetime_seconds, self.registers = "ann", 3600, True
        self.access, self.refresh = {}, {}
        self.authorizations, self.grants, self.revoked = [], [], []
        self.may_refresh = threading.Event()
        self.may_refresh.set()
        self._numbers = itertools.count(1)

    def answer(self, visit):
        url = urlsplit(visit.path)
        fields = dict(parse_qsl(url.query or visit.body.decode()))
        match url.path:
            case "/mcp" if self.caller(visit):
                super().answer(visit)
            case "/mcp":
                metadata = f"{self.origin}/.well-known/oauth-protected-resource"
                visit.respond(401, WWW_Authenticate=f'Bearer resource_metadata="{metadata}"')
            case "/.well-known/oauth-protected-resource":
                visit.respond(200, {"resource": self.url, "authorization_servers": [self.origin]})
            case "/.well-known/oauth-authorization-server":
                names = ["authorization", "token", "revocation", *(["registration"] if self.registers else [])]
                endpoints = {f"{name}_endpoint": f"{self.origin}/{name}" for name in names}
                visit.respond(200, {"issuer": self.origin, "code_challenge_methods_supported": ["S256"], **endpoints})
            case "/registration":
                visit.respond(201, visit.message | {"client_id": "registered"})
            case "/authorization":
                self.authorizations.append(fields)
                outcome = {"code": self.user} if self.user else {"error": "access_denied"}
                visit.respond(
                    302, Location=f"{fields['redirect_uri']}?{urlencode(outcome | {'state': fields['state']})}"
                )
            case "/token":
                self._grant(visit, fields)
            case "/revocation":
                self.revoked.append(fields["token"])
                visit.respond(200)
            case _:
                visit.respond(404)

    def caller(self, visit):
        return self.access.get(visit.headers.get("Authorization", "").removeprefix("Bearer "))

    def result(self, visit):
        if visit.kind == "tools/call":
            return text_result(self.caller(visit) + visit.message["params"].get("arguments", {}).get("text", ""))
        return super().result(visit)

    def _grant(self, visit, fields):
        self.grants.append(fields | {"authorization": visit.headers["Authorization"]})
        if user := fields.get("code") or self.refresh.pop(fields["refresh_token"], None):
            self.may_refresh.wait(60)
            number = next(self._numbers)
            access, refresh = f"s3cret-access-{number}", f"s3cret-refresh-{number}"
            self.access[access] = self.refresh[refresh] = user
            tokens = {"access_token": access, "refresh_token": refresh, "expires_in": self.lifetime_seconds}
            visit.respond(200, tokens | {"token_type": "Bearer"})
        else:
            visit.respond(400, {"error": "invalid_grant"})
