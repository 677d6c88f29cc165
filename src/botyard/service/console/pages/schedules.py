"""The schedules page."""

from fastapi import APIRouter

router = APIRouter()
