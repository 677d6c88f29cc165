"""The agents page."""

from fastapi import APIRouter

router = APIRouter()
