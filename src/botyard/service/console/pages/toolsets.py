"""The toolsets page."""

from fastapi import APIRouter

router = APIRouter()
