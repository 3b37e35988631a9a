"""Blueprints over the items' fields, and papers that share nothing."""

from collections import Counter

import pytest
from office import FINALS, read, write

GRID = FINALS / "blueprint.csv"
CELL = {row[0]: (row[1], row[2]) for row in read(FINALS / "items.csv")}


def test_two_papers_follow_the_grid_and_share_nothing(school):
    tasks, *rows = read(GRID)
    wanted = {
        (row[0], task): int(n) for row in rows for task, n in zip(tasks[1:], row[1:], strict=True)
    }
    papers = [school.json(f"assemble {name} --blueprint", GRID)["items"] for name in "AB"]
    assert [Counter(map(CELL.get, paper)) for paper in papers] == [wanted, wanted]
    assert not set(papers[0]) & set(papers[1])


def test_overlap_is_allowed_only_when_asked_for(school):
    first = school.json("assemble A --items 30")["items"]
    again = f"assemble B --items 30 --include {first[0]}"
    assert "on A (not yet sat)" in school.refused(again)
    second = school.json(f"{again} --overlap-with A --max-overlap 3")["items"]
    assert 1 <= len(set(first) & set(second)) <= 3
    third = school.json("assemble D --items 30")["items"]
    assert "on A (not yet sat)" in school.refused(
        f"swap-item --exam D --item {third[0]} --for {first[0]}"
    )
    assert "It shares 30 items with A" in school.run("add-exam C --like A")


@pytest.mark.parametrize(
    "blueprint",
    [
        "Specialty,Task,items\nRenal,Management,3\nRenal,Diagnosis,2\nNeurology,Diagnosis,4\n",
        "Specialty / Task,Management,Diagnosis,Total\nRenal,3,2,5\nNeurology,,4,4\n"
        "Cardiology,,,0\nTotal,3,6,9\n",
        "task;renal;neurology;remarks\nmanagement;3;0;agreed\ndiagnosis;2;4;\n",
    ],
)
def test_a_list_and_a_grid_say_the_same(school, blueprint):
    paper = school.json("assemble A --blueprint", write("b.csv", blueprint))["items"]
    assert Counter(map(CELL.get, paper)) == {
        ("Renal", "Management"): 3,
        ("Renal", "Diagnosis"): 2,
        ("Neurology", "Diagnosis"): 4,
    }


def test_a_shortage_says_what_to_write(school):
    have = sum(cell == ("Renal", "Management") for cell in CELL.values())
    grid = write("b.csv", f"Specialty,Management,Ethics\nRenal,{have + 6},2\n")
    refusal = school.refused("assemble A --blueprint", grid)
    assert "Write 6 items on Renal, Management." in refusal
    assert "Write 2 items on Renal, Ethics." in refusal


def test_a_grid_of_unknown_columns_is_refused(school):
    grid = write("b.csv", "Specialty,Easy,Hard\nRenal,2,2\n")
    assert "are values of no field" in school.refused("assemble A --blueprint", grid)


def test_a_bank_without_history_is_told_how_to_begin(sqlite):
    sqlite.run("add-items", FINALS / "items.csv")
    refusal = sqlite.refused("assemble A --blueprint", GRID)
    assert "--new-items" in refusal
    assert "Write" not in refusal
    assert len(sqlite.json("assemble A --new-items 60 --blueprint", GRID)["items"]) == 60


@pytest.mark.parametrize(
    ("blueprint", "cause"),
    [
        ("Specialty,Task,items\nRenal,Diagnosis,2\n,Management,1\n", "could mean Renal, or any"),
        ("Specialty,Diagnosis,Management,Total\nRenal,2,1,5\nNeurology,1,1,2\n", "Total"),
    ],
)
def test_merged_cells_and_wrong_totals_are_refused(school, blueprint, cause):
    refusal = school.refused("assemble A --items 3 --blueprint", write("b.csv", blueprint))
    assert cause in refusal
    assert "Write 5" not in refusal
