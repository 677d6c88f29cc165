"""Kinds of parameter that several tools take."""

from typing import Annotated

from pydantic import Field, StringConstraints

from botyard.common.durations import LONGEST

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Seconds = Annotated[float, Field(gt=0, le=LONGEST.total_seconds())]
PageSize = Annotated[int, Field(ge=1, le=100)]
