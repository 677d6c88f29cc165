"""Everything that a yard stores. Changing a record needs a migration."""

from botyard.store.records.a2a import Errand, TaskMessage
from botyard.store.records.access import ANYONE, Block, Escalation, Grant, Pairing, Person, Token
from botyard.store.records.albums import Album
from botyard.store.records.belongings import Credential, File, Login, Page, Value
from botyard.store.records.conversations import (
    Budget,
    Call,
    Conversation,
    Entry,
    Input,
    Media,
    Wait,
    WaitKind,
)
from botyard.store.records.delivery import Checkpoint, Notice, Parcel, Post, Receipt, Shown
from botyard.store.records.edits import Edit
from botyard.store.records.exchanges import Exchange
from botyard.store.records.graphs import GraphRun, NodeRun
from botyard.store.records.history import Event, Spend
from botyard.store.records.ids import new_id
from botyard.store.records.knowledge import Article, Passage
from botyard.store.records.leases import Lease
from botyard.store.records.machines import CodingSession
from botyard.store.records.memories import Memory, Omission, Skill
from botyard.store.records.resources import Resource, Version
from botyard.store.records.rulings import Ruling
from botyard.store.records.selections import Selection
from botyard.store.records.tasks import Task, TaskStatus
from botyard.store.records.timing import Due, Firing, Occurrence, Subscription, Trigger
from botyard.store.records.watches import Watch
from botyard.store.records.workspaces import Workspace

__all__ = [
    "ANYONE",
    "Album",
    "Article",
    "Block",
    "Budget",
    "Call",
    "Checkpoint",
    "CodingSession",
    "Conversation",
    "Credential",
    "Due",
    "Edit",
    "Entry",
    "Errand",
    "Escalation",
    "Event",
    "Exchange",
    "File",
    "Firing",
    "Grant",
    "GraphRun",
    "Input",
    "Lease",
    "Login",
    "Media",
    "Memory",
    "NodeRun",
    "Notice",
    "Occurrence",
    "Omission",
    "Page",
    "Pairing",
    "Parcel",
    "Passage",
    "Person",
    "Post",
    "Receipt",
    "Resource",
    "Ruling",
    "Selection",
    "Shown",
    "Skill",
    "Spend",
    "Subscription",
    "Task",
    "TaskMessage",
    "TaskStatus",
    "Token",
    "Trigger",
    "Value",
    "Version",
    "Wait",
    "WaitKind",
    "Watch",
    "Workspace",
    "new_id",
]
