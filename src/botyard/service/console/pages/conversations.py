"""The conversations page."""

from fastapi import APIRouter

router = APIRouter()
