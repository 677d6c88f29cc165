import pytest

from botyard.search import Index
from botyard.search.passages import LONGEST_PASSAGE, cut
from botyard.search.scan import Scan, term_line

GUIDE = """\
---
title: Guide
---
# Leave
## Parental
Twelve weeks.

```sh
# not a heading
```

Sick
----
Ten days.
# Pay
Monthly.
"""


def test_a_passage_keeps_its_headings():
    places = [(place, text.strip().splitlines()[-1]) for place, text in cut(GUIDE)]
    assert places == [("Leave > Parental", "```"), ("Leave > Sick", "Ten days."), ("Pay", "Monthly.")]


@pytest.mark.parametrize(
    "text",
    [GUIDE, "\n\nx", "# Alone", "A sentence. " * 900, "字" * 5000, "a\fb\u2028c\n# H\nd", "[a]: b\n\n" * 400],
    ids=["guide", "blank start", "heading", "one line", "no spaces", "odd breaks", "references"],
)
def test_passages_are_short_and_add_up_to_the_text(text):
    passages = [passage for _, passage in cut(text)]
    assert "".join(passages) == text
    assert all(0 < len(passage) <= LONGEST_PASSAGE for passage in passages)


def test_a_scan_ranks_as_an_index_does():
    texts = ["Refunds refunds take a week", "Ask billing about a refund or an invoice", "Refuse", "Invoices"]
    scan = Scan("refund invoice", [term_line(text, "english") for text in texts], "english")
    ranks = [[hit.at for hit in each.rank("refund invoice")] for each in (scan, Index(texts, "english"))]
    assert ranks[0] == ranks[1] and sorted(ranks[0]) == [0, 1, 3]
