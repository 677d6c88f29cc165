"""Tells an open page when to load itself again."""

from fastapi import APIRouter

router = APIRouter()
