"""The pending page."""

from fastapi import APIRouter

router = APIRouter()
