"""The sessions page."""

from fastapi import APIRouter

router = APIRouter()
