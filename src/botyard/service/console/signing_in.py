"""Exchanging a link for a cookie, and checking the cookie."""

from datetime import timedelta

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from botyard.service import tokens
from botyard.service.console.links import SIGN_IN
from botyard.service.console.visit import Visit, Visiting
from botyard.store import Transaction
from botyard.store.records import Token

COOKIE_LASTS = timedelta(hours=12)
"""Short, as a browser also sends it to every other server on the same host."""
SECURE_COOKIE_LASTS = timedelta(days=30)
HOW_TO = "Run “botyard console” where the yard is, and open the link that it prints."

router = APIRouter()


async def token_of(visit: Visit) -> Token | None:
    secret = visit.request.cookies.get(_cookie(visit.request), "")
    return await visit.yard.store.read(lambda tx: tokens.find(tx, "console", secret))


async def signed_in(visit: Visiting) -> Token:
    if token := await token_of(visit):
        return token
    raise HTTPException(401, f"You are not signed in. {HOW_TO}")


@router.get(SIGN_IN)
async def sign_in(visit: Visiting, code: str = "") -> Response:
    is_secure = visit.setup.default.yard.http.address.startswith(f"https://{visit.request.url.netloc}")
    lasts = SECURE_COOKIE_LASTS if is_secure else COOKIE_LASTS

    def exchange(tx: Transaction) -> str | None:
        if link := tokens.find(tx, "sign_in", code):
            tx.tokens.delete(id=link.id)
            return tokens.issue(tx, "console", link.principal, lasts)[1]
        return None

    response = RedirectResponse("/", 303)
    if secret := await visit.write(exchange):
        response.set_cookie(
            _cookie(visit.request),
            secret,
            max_age=int(lasts.total_seconds()),
            httponly=True,
            secure=is_secure,
        )
    elif _cookie(visit.request) not in visit.request.cookies:
        raise HTTPException(401, f"This link has been used, or is over an hour old. {HOW_TO}")
    return response


@router.post("/sign-out")
async def sign_out(visit: Visiting) -> Response:
    token = await signed_in(visit)
    await visit.write(lambda tx: tx.tokens.delete(id=token.id))
    response = visit.done(go="/")
    response.delete_cookie(_cookie(visit.request))
    return response


def _cookie(request: Request) -> str:
    """A browser sends a host's cookies to all its ports, and two yards must not sign each other out."""
    return f"botyard_{request.url.port or 0}"
