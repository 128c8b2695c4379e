import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcplumb_registry.search.keywords import Entry, Ranking

ENTRIES = [
    Entry("create_issue_comment", "Create a comment on an issue. An issue may have many."),
    Entry("create_issue", "Open one in a repository, with a title, a body, labels, assignees and a milestone."),
    Entry("listPullRequests", "Show what awaits review."),
    Entry("filesystem", "Folders and what they hold."),
    Entry("postgresql", "Run queries."),
    Entry("kubernetes", "Look after a cluster."),
    Entry("résumé", "读取文件内容"),
    Entry("send", "Deliver a message.", detail="slack channelId"),
    Entry("notes", "Mentions kubernetes, and kubernetes again, and kubernetes."),
]
RANKING = Ranking(ENTRIES)


def found(query, ranking=RANKING, entries=ENTRIES):
    return [entries[position].name for position in ranking.search(query, 10)]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("create issue", "create_issue"),
        ("CreateIssue", "create_issue"),
        ("commenting on issues", "create_issue_comment"),
        ("repositories", "create_issue"),
        ("pull request", "listPullRequests"),
        ("file system", "filesystem"),
        ("postgres", "postgresql"),
        ("kuberntes", "kubernetes"),
        ("kubrenetis", "kubernetes"),
        ("cubernetes", "kubernetes"),
        ("clsuter", "kubernetes"),
        ("resume", "résumé"),
        ("文件", "résumé"),
        ("the slack channel", "send"),
    ],
)
def test_the_best_entry_is_first(query, first):
    assert found(query)[0] == first


@pytest.mark.parametrize("query", ["", "zebra", "***", 'zebra" yak', "name:zebra", "NEAR(zebra yak)"])
def test_nothing_is_found_without_a_matching_word(query):
    assert found(query) == []


def test_a_word_beats_a_rare_word_that_starts_with_it():
    entries = [Entry("one", "notionhub"), *(Entry(f"page{n}", "notion") for n in range(9))]
    assert found("notion", Ranking(entries), entries)[-1] == "one"


def test_a_real_word_is_not_corrected():
    entries = [Entry("a", "linting"), Entry("b", "lists")]
    assert found("listing", Ranking(entries), entries) == ["b"]


def test_having_every_word_beats_being_named_after_one():
    entries = [Entry("pdf"), Entry("tools", "merge a pdf"), *(Entry("other") for _ in range(5))]
    assert found("merge pdf", Ranking(entries), entries) == ["tools", "pdf"]


@given(st.text(), st.text())
def test_any_text_can_be_indexed_and_asked_for(name, query):
    assert set(Ranking([Entry(name, name, name)]).search(query, 5)) <= {0}


@given(st.from_regex(r"[A-Za-z][A-Za-z0-9_ -]{0,20}", fullmatch=True))
def test_an_entry_is_found_by_its_name(name):
    assert Ranking([Entry("~", f"{name} {name}"), Entry(name)]).search(name, 1) == [1]
