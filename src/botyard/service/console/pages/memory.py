"""The memory page."""

from fastapi import APIRouter

router = APIRouter()
