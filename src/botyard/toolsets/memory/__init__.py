"""The `memory` toolset: notes, earlier runs and the knowledge base."""

from botyard.tools import Toolset
from botyard.toolsets import knowledge
from botyard.toolsets.memory import notes, recalling

toolset = Toolset([notes.memory, *knowledge.toolset, recalling.recall, recalling.recall_history])
