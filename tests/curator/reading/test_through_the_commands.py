from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tests.conftest import INIT
from tests.registers import make_register

FIRST_ID = 900_000_000_000_000_001


def linked_ids(office, predictions):
    office.curator("link", predictions)
    return sorted(pd.read_csv(office / "linked.csv", dtype=str)["citizen"].map(int))


def test_a_database_export_and_later_files_from_excel(office):
    register = make_register(1500).assign(citizen=[Decimal(FIRST_ID + n) for n in range(1500)])
    register["gender"] = register["gender"].map({"F": "01", "M": "02"})
    tags = pa.array([[("a", 1)]] * 1500, pa.map_(pa.string(), pa.int8()))
    pq.write_table(pa.Table.from_pandas(register).append_column("tags", tags), office / "register.parquet")
    office.curator("init", "register.parquet", *INIT[2:], "--person", "citizen")
    office.vendor("trust", "curator.pub")
    office.curator("prepare", "--technique", "drop")
    office.vendor("train", "bundle.parquet", "--model", "lr")
    held_back = linked_ids(office, "predictions.csv")
    assert len(set(held_back)) == len(held_back) > 300 and set(held_back) <= set(range(FIRST_ID, FIRST_ID + 1500))

    new = make_register(300, seed=1).assign(citizen=range(300))
    new["gender"] = new["gender"].map({"F": 1, "M": 2})
    (office / "new.csv").write_text(new.drop(columns="fell").to_csv(index=False) + "I alt,,300,,,\nKilde: fagsystem\n")
    assert office.curator("transform", "new.csv", "--out", "week")["unseen"] == {}
    office.vendor("predict", "week/batch.parquet", "--out", "week")
    assert linked_ids(office, "week/predictions.csv") == list(range(300))

    outcomes = new[["citizen"]].assign(fell=new["fell"].map({1: "Ja", 0: "Nej"}))
    audit = office.verify("--outcomes", office.save(outcomes, "outcomes.csv"))
    assert sum(group["tp"] + group["fn"] for group in audit["groups"].values()) == new["fell"].sum()
