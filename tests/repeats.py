"""Reading a chat in which a post may have come again with a mark."""

from botyard.runtime.parts import REPEAT_MARK


def without_marked_repeats(posts):
    """A marked post stands for the original where that never arrived."""
    shown = []
    for post in posts:
        text = post.text.removeprefix(REPEAT_MARK)
        if text == post.text or text not in shown:
            shown.append(text)
    return shown
