"""Workspaces: the folders in which sessions work."""

from botyard.runtime.workspaces.folders import folder_of, workspace_folder, workspace_of
from botyard.runtime.workspaces.rows import add_workspace, check_template, usable_workspace

__all__ = [
    "add_workspace",
    "check_template",
    "folder_of",
    "usable_workspace",
    "workspace_folder",
    "workspace_of",
]
