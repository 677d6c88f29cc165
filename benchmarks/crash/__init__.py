"""Kills a busy `botyard run` again and again, and counts what the people in its chats would notice."""
