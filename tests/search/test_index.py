import pytest

from botyard.search import Index

TEXTS = [
    "Lists the open invoices",
    "createPullRequest on GitHub",
    "查询北京的天气预报",
    "मौसम की जानकारी",
    "Отправить письмо клиенту",
    "",
]


@pytest.mark.parametrize(
    ("query", "language", "found"),
    [
        ("listing an INVOICE", "english", [0]),
        ("pull requests", "english", [1]),
        ("github", "english", [1]),
        ("明天天气怎么样", "english", [2]),
        ("आज मौसम", "english", [3]),
        ("ПИСЬМО", "english", [4]),
        ("письма клиентам", "russian", [4]),
        ("what is on the", "english", []),
        ("?! \0 \ud83d", "english", []),
    ],
)
def test_keywords(query, language, found):
    assert [hit.at for hit in Index(TEXTS, language).rank(query)] == found


def test_a_rare_word_counts_for_more():
    index = Index(["list orders", "list users", "list files", "refund money"], "english")
    assert index.rank("list refunds")[0].at == 3


def test_keywords_settle_close_similarities_and_the_floor_cuts_by_similarity_alone():
    index = Index(["sky", "weather", "weather weather"], "english")
    assert [hit.at for hit in index.rank("weather", [0.5, 0.499, 0.1])] == [1, 0, 2]
    assert [hit.at for hit in index.rank("weather", [0.5, 0.499, 0.1], floor=0.5)] == [0]


def test_nothing_to_search():
    assert Index([], "english").rank("anything") == []
