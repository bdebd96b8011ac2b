"""`search`: by name, by text and by shape."""

import pytest

import sorryless


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("reverse_append", "List.reverse_append"),
        ("list reverse append", "List.reverse_append"),
        ("(_ ++ _ : List _).reverse", "List.reverse_append"),
        ("Nat.gcd a b = Nat.gcd b a", "Nat.gcd_comm"),
    ],
)
def test_the_core_library(folder, query, expected):
    assert expected in [match.name for match in sorryless.search(query, folder.root, limit=10)]


def test_the_projects_own_theorems_come_first(folder):
    folder.lake_project(
        A="/-- Turning round keeps the size. -/\n"
        "theorem mine (xs : List Nat) : xs.reverse.length = xs.length := by simp\n"
    )
    for query in ("turning size", "(List.reverse _).length"):
        code, result = folder.cli_json("search", query)
        assert (code, result["matches"][0]["name"], result["matches"][0]["module"]) == (
            0,
            "mine",
            "P.A",
        )
    folder.write("P/A.lean", "theorem renamed : True := trivial\n")
    assert folder.cli("search", "turning", "round", "size").returncode == 1
