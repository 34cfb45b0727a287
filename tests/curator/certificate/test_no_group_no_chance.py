import pandas as pd

from tests.registers import make_register


def test_scores_owe_nothing_to_the_persons_number_or_gender(office):
    office.init(make_register(2000), "--no-group", "--no-chance")
    report = office.curator("prepare")
    assert (report["certificate"]["changed_by_group"], report["certificate"]["changed_by_chance"]) == (0, 0)
    assert any("estimates the group" in finding for finding in report["findings"])
    office.vendor("train", "bundle.parquet")

    def scores(people):
        office.curator("transform", office.save(people, "new.csv"))
        office.vendor("predict", "batch.parquet")
        office.curator("link", "predictions.csv")
        return pd.read_csv(office / "linked.csv").sort_values("source_row")["score"].tolist()

    new = make_register(1000, seed=1, first=10_000).drop(columns="fell")
    as_they_are = scores(new)
    assert len(set(as_they_are)) > 10
    assert scores(new.assign(citizen="Q" + new["citizen"])) == as_they_are
    assert (
        scores(new.assign(citizen="R" + new["citizen"], gender=new["gender"].map({"F": "M", "M": "F"}))) == as_they_are
    )
    assert scores(new.drop(columns="gender").assign(citizen="S" + new["citizen"])) == as_they_are
