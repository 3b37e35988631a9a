"""`review`: statistics against R's, and flags on planted flaws."""

import numpy as np
import pandas as pd
from office import REFERENCE, by, difficulties, item_ids, rasch, save
from pytest import approx  # noqa: PT013


def flags(found):
    return {
        item["item"]: [flag["flag"] for flag in item["flags"]]
        for item in found["items"]
        if item["flags"]
    }


def test_item_statistics_agree_with_tam_and_dif_with_r(sqlite, admission):
    sqlite.run("add-cohort C --exam E --date 2016", admission / "marks.csv")
    found = sqlite.json("review --exam E --groups", admission / "candidates.csv")
    for name, column in pd.read_csv(REFERENCE / "tam_items.csv", index_col=0).items():
        assert [item[name] for item in found["items"]] == approx(column.tolist(), abs=0.007), name
    reference = pd.read_csv(REFERENCE / "mantel_haenszel.csv")
    assert {each["reference"] for each in found["dif"]} == {"female"}
    assert [each["odds_ratio"] for each in found["dif"]] == approx(
        reference["odds_ratio"].tolist(), rel=1e-4
    )
    assert [each["p_value"] for each in found["dif"]] == approx(
        reference["p_value"].tolist(), rel=1e-3
    )


def test_a_sound_cohort_of_23_gives_no_noise_and_no_number_for_checks_that_need_more(office):
    office.add("E", rasch(23, difficulties(100)))
    save("g.csv", [("candidate", "site"), *((f"c{n}", n % 2) for n in range(1, 24))])
    found = office.json("review --exam E --groups g.csv")
    assert len(flags(found)) <= 1
    assert [(each["holds"], each["statistic"]) for each in found["assumptions"]] == [
        (None, None)
    ] * 3


def test_planted_flaws_are_flagged(sqlite):
    hardness, random = difficulties(40), np.random.default_rng(0)
    hardness[:6] = 0, 0, -5, 4, 0.5, -1
    sqlite.add("OLD", rasch(300, hardness), date=2024)
    hardness[4:6] = -2, 1
    marks = rasch(300, hardness, seed=1)
    marks[:, 0], marks[:, 1] = 1 - marks[:, 0], random.integers(2, size=300)
    sqlite.add("E", marks)
    expected = [
        "negative_discrimination",
        "poor_fit",
        "very_easy",
        "very_hard",
        "suddenly_easier",
        "suddenly_harder",
    ]
    assert flags(sqlite.json("review --exam E")) == {
        item: [flag] for item, flag in zip(item_ids(6), expected, strict=True)
    }
    assert "or a leak" in sqlite.run("review --exam E")


def test_a_wrong_key_is_named_with_the_right_option_and_who_chose_what(office):
    marks, random = rasch(70, np.full(30, -0.3)), np.random.default_rng(0)
    answers = np.array(list("ABCD"))[(1 - marks) * random.integers(1, 4, marks.shape)]
    office.run(
        "add-exam E",
        save("k.csv", [("item", "key"), *zip(item_ids(30), "C" + "A" * 29, strict=True)]),
    )
    office.add("E", answers)
    found = office.json("review --exam E")
    first = found["items"][0]
    assert (list(flags(found)), first["flags"][0]["suggested_key"]) == (["item-a"], "A")
    assert {o["answer"]: o["candidates"] for o in first["options"]} == {
        a: sum(answers[:, 0] == a) for a in "ABCD"
    }


def checks(office, marks, options=""):
    office.add("E", marks)
    return by("check", office.json(f"review --exam E {options}")["assumptions"])


def test_data_that_fit_the_model_pass_both_checks(sqlite):
    assert [each["holds"] for each in checks(sqlite, rasch(400, difficulties(30))).values()] == [
        True,
        True,
    ]


def test_a_copied_item_is_local_dependence(sqlite):
    marks = rasch(400, np.zeros(20))
    marks[:, 1] = marks[:, 0]
    found = checks(sqlite, marks)["local dependence"]
    assert "item-a with item-b" in found["finding"]
    # One of 20 equal items counted twice adds a tenth to the variance.
    assert found["statistic"] == approx(1.1**0.5, abs=0.01)


def test_two_abilities_are_a_second_dimension(sqlite):
    marks = np.c_[rasch(400, np.zeros(15)), rasch(400, np.zeros(15), seed=1)]
    assert checks(sqlite, marks)["second dimension"]["holds"] is False


def test_an_item_that_favours_a_group_is_flagged_and_a_weaker_group_is_not(sqlite):
    hardness = difficulties(30)
    sqlite.add(
        "E",
        np.r_[rasch(300, hardness), rasch(200, hardness + 1.5 * (np.arange(30) == 0), mean=-0.5)],
    )
    save(
        "g.csv",
        [
            ("candidate", "site"),
            *((f"c{n + 1}", "north" if n < 300 else "south") for n in range(500)),
        ],
    )
    found = sqlite.json("review --exam E --groups g.csv")
    assert [each["item"] for each in found["dif"] if each["size"] == "large"] == ["item-a"]
    assert "easier for site north than south" in found["items"][0]["flags"][-1]["reason"]
