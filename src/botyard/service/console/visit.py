"""What every page is given: the yard, and the two ways to answer."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeAlias, TypeVar

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from botyard.common.secrets import redact
from botyard.service.console.rendering import render
from botyard.store import Transaction, browsing
from botyard.yard import Yard

T = TypeVar("T")


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.yard: Yard = request.app.state.yard
        self.setup = self.yard.setup()
        self.awaiting = 0
        """How many things the Pending page holds."""

    @property
    def is_scripted(self) -> bool:
        """The console's script sent the form, and will show what comes of it."""
        return self.request.headers.get("Accept") == "application/json"

    def read(self, query: Callable[[Transaction], T]) -> Awaitable[T]:
        """Off the event loop, so that a page never holds up a chat."""
        return self.yard.store.scan(query)

    def write(self, change: Callable[[Transaction], T]) -> Awaitable[T]:
        return self.yard.store.write(change)

    def page(self, template: str, /, status: int = 200, **values: Any) -> HTMLResponse:
        around = {
            "path": self.request.url.path,
            "now": self.yard.clock.now(),
            "awaiting": self.awaiting,
            "zone": self.setup.default.zone,
        }
        return HTMLResponse(render(template, around | values), status)

    def done(self, said: str = "", *, go: str | None = None) -> Response:
        """The answer to a form: what to tell the operator, and where to go unless back to the same page."""
        if self.is_scripted:
            return JSONResponse({"said": redact(said), "go": go})
        return RedirectResponse(go or self.request.headers.get("Referer", "/"), 303)

    def refused(self, why: str, status: int) -> Response:
        if self.is_scripted:
            return JSONResponse({"said": redact(why)}, status)
        came_from = self.request.headers.get("Referer", "")
        back = came_from if came_from.startswith(str(self.request.base_url)) else "/"
        return self.page("refused.html", status, why=why, back=back, signed_out=status == 401)


async def _visit(request: Request) -> Visit:
    visit = Visit(request)
    if request.method == "GET":
        visit.awaiting = await visit.read(browsing.count_awaiting)
    return visit


Visiting: TypeAlias = Annotated[Visit, Depends(_visit)]
