"""Long lists, a page at a time."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

from fastapi import Depends, Query, Request

SIZE = 50


@dataclass(frozen=True)
class Paging:
    request: Request
    number: int
    size: int

    @property
    def part(self) -> slice:
        """With one row to spare, which tells whether another page follows."""
        return slice((self.number - 1) * self.size, self.number * self.size + 1)

    def link(self, step: int) -> str:
        return f"?{self.request.url.include_query_params(page=self.number + step).query}"


async def _paging(request: Request, page: Annotated[int, Query(ge=1, le=100_000)] = 1) -> Paging:
    return Paging(request, page, SIZE)


Paged: TypeAlias = Annotated[Paging, Depends(_paging)]
