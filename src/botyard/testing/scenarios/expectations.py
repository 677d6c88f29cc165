"""Holding what followed from an action against what the scenario expects."""

import re
from collections.abc import Callable, Iterable, Iterator

from botyard.testing.scenarios.matching import as_json, contains, fits, plain, says
from botyard.testing.scenarios.observed import Observed, Posted, Use
from botyard.testing.scenarios.scenario import Failure, Line
from botyard.testing.scenarios.spec import Called, File, Message, Refused, ToolUse


def check(lines: Iterable[Line], seen: Observed, request_for: Callable[[int], int]) -> None:
    judge = _Judge(seen, request_for)
    for line in lines:
        try:
            judge.check(line)
        except Failure as failure:
            failure.line = line.number
            raise


def _differs(expected: str, got: Iterable[str], *, nothing: str) -> Failure:
    found = "\n".join(got) or nothing
    return Failure(f"expected: {expected}\n     got: " + found.replace("\n", "\n          "))


class _Judge:
    def __init__(self, seen: Observed, request_for: Callable[[int], int]) -> None:
        self._seen = seen
        self._request_for = request_for
        self._claimed: set[int] = set()
        self._matched: list[int] = []
        self._replies_above = 0

    def check(self, line: Line) -> None:
        match line.key:
            case "model":
                self._replies_above += 1
            case "bot":
                self._message(line.value)
            case "silence":
                self._silence()
            case "offered" | "not_offered":
                self._offered(line.value, wanted=line.key == "offered")
            case "called":
                self._called(line.value)
            case "not_called":
                if ran := [use for use in self._uses(line.value) if use.ran and not use.began_earlier]:
                    raise _differs(f"no call of {_spelled(line.value)}", _texts(ran), nothing="")
            case "refused":
                self._refused(line.value)
            case "approval":
                self._approval(line.value)
            case "file":
                self._file(line.value)
            case "agent" if line.value != self._seen.agent:
                raise _differs(
                    f"the agent {line.value}", [self._seen.agent or ""], nothing="no chat has begun"
                )

    def _message(self, expected: Message) -> None:
        posts = self._seen.posts
        for words in expected.without:
            if leaks := [e for e in posts if expected.to in (None, e.to) and contains(e.text, words)]:
                raise _differs(f'no message with "{words}"', _shown(leaks), nothing="")
        # Only within a chat is the order certain.
        free = [
            index
            for index, each in enumerate(posts)
            if not any(index <= taken and posts[taken].to == each.to for taken in self._matched)
        ]
        found = next((index for index in free if _is_like(posts[index], expected)), None)
        if found is None:
            nothing = "no further message" if posts else "silence"
            raise _differs(" ".join(_described(expected)), _shown(posts[at] for at in free), nothing=nothing)
        self._matched.append(found)

    def _silence(self) -> None:
        if others := [each for index, each in enumerate(self._seen.posts) if index not in self._matched]:
            raise _differs("no other message" if self._matched else "silence", _shown(others), nothing="")

    def _offered(self, tools: list[str], *, wanted: bool) -> None:
        offers = self._seen.offers
        request = min(
            self._request_for(self._replies_above - 1) if self._replies_above else 0, len(offers) - 1
        )
        if wrong := [tool for tool in tools if not offers or (tool in offers[request]) != wanted]:
            got = [f"offered: {', '.join(offers[request]) or 'no tools'}"] if offers else []
            expected = f"{', '.join(wrong)} {'to' if wanted else 'not to'} be offered"
            raise _differs(expected, got, nothing="the model was not asked")

    def _called(self, expected: Called) -> None:
        words = expected.error or expected.result or ""
        ran = [use for use in self._uses(expected) if use.ran and (words or not use.began_earlier)]
        starts = sum(not use.began_earlier for use in ran)
        fitting = [
            use
            for use in ran
            if use.call and use.call.is_error == bool(expected.error) and says(use.call.result, words)
        ]
        if not fitting or expected.times not in (None, starts):
            outcome = f' and {"fail with" if expected.error else "return"} "{words}"' if words else ""
            times = f" exactly {expected.times} time(s)" if expected.times else ""
            raise self._other_calls(f"{_spelled(expected)} to run{times}{outcome}")
        if expected.times is None:
            self._claim(fitting, expected)

    def _refused(self, expected: Refused) -> None:
        words = expected.error or ""
        fitting = [
            use for use in self._uses(expected) if use.call and not use.ran and says(use.call.result, words)
        ]
        if not fitting:
            reason = f' with "{expected.error}"' if expected.error else ""
            raise self._other_calls(f"{_spelled(expected)} to be refused{reason}")
        self._claim(fitting, expected)

    def _approval(self, expected: ToolUse) -> None:
        asked = self._seen.approvals
        fitting = [
            each for each in asked if each.tool == expected.tool and fits(each.arguments, expected.arguments)
        ]
        if not fitting:
            raise self._other_calls(f"a request to approve {_spelled(expected)}")
        self._claim(fitting, expected)

    def _file(self, expected: File) -> None:
        text = self._seen.files.get(expected.path)
        if text is None or not _has_words(text, expected):
            wanted = " ".join([f"a file {expected.path}", *_words_described(expected)])
            raise _differs(wanted, [text or ""], nothing="no such file" if text is None else "an empty file")

    def _claim(self, fitting: Iterable[object], expected: ToolUse) -> None:
        """Two steps cannot both be about one call."""
        free = next((each for each in fitting if id(each) not in self._claimed), None)
        if free is None:
            raise self._other_calls(
                f"another {_spelled(expected)}, besides what the steps above have matched"
            )
        self._claimed.add(id(free))

    def _uses(self, expected: ToolUse) -> list[Use]:
        return [
            use
            for use in self._seen.uses
            if use.tool == expected.tool
            and (fits(use.arguments, expected.arguments) or fits(use.received, expected.arguments))
        ]

    def _other_calls(self, expected: str) -> Failure:
        waiting = [f"{each.tool} {as_json(each.arguments)} awaits approval" for each in self._seen.approvals]
        return _differs(expected, [*_texts(self._seen.uses), *waiting], nothing="no tool was called")


def _is_like(posted: Posted, expected: Message) -> bool:
    text, labels = posted.post.text, [button.label for button in posted.post.buttons]
    return (
        expected.to in (None, posted.to)
        and _has_words(text, expected)
        and (expected.matches is None or re.search(expected.matches, plain(text)) is not None)
        and expected.buttons in (None, labels)
    )


def _has_words(text: str, expected: Message | File) -> bool:
    is_exact = expected.exactly is None or plain(text) == plain(expected.exactly)
    return is_exact and all(says(text, words) for words in expected.says)


def _words_described(expected: Message | File) -> Iterator[str]:
    if expected.says:
        yield "that says " + " and ".join(f'"{words}"' for words in expected.says)
    if expected.exactly:
        yield f'that is exactly "{expected.exactly}"'


def _described(expected: Message) -> Iterator[str]:
    yield "a message"
    if expected.to:
        yield f"to {expected.to}"
    yield from _words_described(expected)
    if expected.matches:
        yield f"that matches /{expected.matches}/"
    if expected.buttons:
        yield "with the buttons " + " ".join(f"[{label}]" for label in expected.buttons)
    elif expected.buttons is not None:
        yield "with no buttons"


def _spelled(use: ToolUse) -> str:
    return f"{use.tool} {as_json(use.arguments)}" if use.arguments else use.tool


def _shown(posts: Iterable[Posted]) -> list[str]:
    return [f"to {each.to}: {each.text}" for each in posts]


def _texts(uses: Iterable[Use]) -> list[str]:
    return [f"{use.name} {as_json(use.arguments)} {use.outcome}" for use in uses]
