"""Each strategy against Spark's own join, and what `auto` chooses and the others refuse."""

import random

import pytest
from pyspark.sql import functions as sql

import rabbet
from support.spark import rows_of

TYPES = ["inner", "left", "right", "full", "semi", "anti", "cross"]
APPLICABLE = {
    "broadcast_hash": ["inner", "left", "right", "semi", "anti"],
    "shuffle_hash": TYPES[:-1],
    "shuffle_merge": TYPES[:-1],
    "broadcast_nested_loop": TYPES,
    "cartesian": TYPES,
}


@pytest.fixture(scope="module")
def left(spark):
    choose = random.Random(1).choice
    return spark.createDataFrame([(choose([None, *range(40)]), f"l{i}") for i in range(130)], "k int, a string")


@pytest.fixture(scope="module")
def right(spark):
    choose = random.Random(2).choice
    return spark.createDataFrame([(choose([None, *range(20, 60)]), i) for i in range(70)], "j long, b int")


@pytest.fixture(scope="module")
def tables(left, right):
    """Cached, which spares each job a Python pass over the lists."""
    yield left.cache(), right.cache()
    left.unpersist()
    right.unpersist()


@pytest.fixture(scope="module")
def sparks_own(tables):
    left, right = tables
    return rows_of({how: left.join(right, None if how == "cross" else left.k == right.j, how) for how in TYPES})


@pytest.mark.parametrize("strategy", APPLICABLE)
def test_equals_sparks_join(strategy, tables, sparks_own):
    keys = {"left_on": "k", "right_on": "j"}
    joined = {
        how: rabbet.spark.join(*tables, strategy=strategy, how=how, **({} if how == "cross" else keys))
        for how in APPLICABLE[strategy]
    }
    assert all(sparks_own.values())
    assert rows_of(joined) == {how: sparks_own[how] for how in joined}


def test_join_runs_no_job_and_names_its_strategy_in_the_plan(spark, left, right, capsys):
    spark.sparkContext.setJobGroup("declaring", "")
    joins = [rabbet.spark.join(left, right, strategy=one, condition="k = j") for one in APPLICABLE]
    joins.append(rabbet.spark.join(left, right, strategy="shuffle_merge", asof={"left_on": "k", "right_on": "j"}))
    for frame, name in zip(joins, [*APPLICABLE, "shuffle_by_time"], strict=True):
        frame.explain()
        assert f"rabbet_{name}" in capsys.readouterr().out
    assert spark.sparkContext.statusTracker().getJobIdsForGroup("declaring") == []
    spark.sparkContext.setLocalProperty("spark.jobGroup.id", None)


SMALL, MEDIUM, LARGE = 10, 2_000_000, 10**9
NOT_IN = {"how": "anti", "test": {"any": "l.id = r.id"}}


@pytest.mark.parametrize(
    ("left_rows", "right_rows", "spec", "strategy", "held"),
    [
        (LARGE, SMALL, {"on": "id"}, "broadcast_hash", "right"),
        (SMALL, LARGE, {"on": "id"}, "broadcast_hash", "left"),
        (SMALL, LARGE, {"on": "id", "how": "RIGHT OUTER"}, "broadcast_hash", "left"),
        (SMALL, LARGE, {"on": "id", "how": "left"}, "shuffle_merge", "right"),
        (SMALL, LARGE, {"on": "id", "match": "first"}, "shuffle_merge", "right"),
        (SMALL, SMALL, {"on": "id", "how": "outer"}, "shuffle_merge", "right"),
        (SMALL, SMALL, {"on": "id", "validate": "1:1"}, "shuffle_merge", "right"),
        (LARGE, SMALL, {"on": "id", "validate": "m:1"}, "broadcast_hash", "right"),
        (LARGE, LARGE, {"condition": "r.id = l.id AND l.id > 3"}, "shuffle_merge", "right"),
        (LARGE, LARGE, {"condition": "l.id = r.id OR l.id > 3"}, "cartesian", "right"),
        (LARGE, LARGE, {"condition": "CAST(l.id AS BOOLEAN) = CAST(r.id AS BOOLEAN)"}, "cartesian", "right"),
        (LARGE, LARGE, {"condition": "l.id + 1 = r.id"}, "cartesian", "right"),
        (LARGE, SMALL, {"condition": "l.id < r.id"}, "broadcast_nested_loop", "right"),
        (LARGE, LARGE, {"condition": "l.id < r.id", "how": "left"}, "broadcast_nested_loop", "right"),
        (LARGE, LARGE, {"asof": {"on": "id"}}, "shuffle_merge", "right"),
        (LARGE, LARGE, {**NOT_IN, "how": "semi"}, "shuffle_merge", "right"),
        (LARGE, LARGE, NOT_IN, "broadcast_hash", "right"),
    ],
)
def test_auto_goes_by_keys_type_and_size(spark, left_rows, right_rows, spec, strategy, held):
    choice = rabbet.spark.explain(spark.range(left_rows), spark.range(right_rows), **spec)
    assert (choice.strategy, choice.held) == (strategy, held)


def test_auto_follows_sparks_hints_and_settings(spark):
    large, medium = spark.range(LARGE), spark.range(MEDIUM)
    assert rabbet.spark.explain(large, sql.broadcast(medium), on="id").strategy == "broadcast_hash"
    assert rabbet.spark.explain(large, spark.range(SMALL).hint("merge"), on="id").strategy == "shuffle_merge"
    spark.conf.set("spark.sql.join.preferSortMergeJoin", "false")
    try:
        assert rabbet.spark.explain(large, medium, on="id").strategy == "shuffle_hash"
    finally:
        spark.conf.unset("spark.sql.join.preferSortMergeJoin")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"strategy": "broadcast_hash", "on": "id", "how": "full"}, "unmatched rows of both sides"),
        ({"strategy": "broadcast_hash", "on": "id", "validate": "1:1"}, "validate must see the whole left"),
        ({"strategy": "broadcast_hash", "how": "cross"}, "needs keys"),
        ({"strategy": "shuffle_hash", "condition": "l.id < r.id"}, "needs keys"),
        ({"strategy": "shuffle_hash", **NOT_IN}, "NOT IN"),
        ({"strategy": "shuffle_merge", "asof": {"on": "id"}, "how": "full"}, "two ranges"),
        ({"strategy": "shuffle_merge", "asof": {"on": "id"}, "condition": "l.id <> r.id"}, "no tolerance"),
        ({"strategy": "sideways", "on": "id"}, "strategy must be one of"),
        ({"on": "id", "select": "l._row"}, "_row has no meaning"),
        ({"on": "di"}, 'no column "di"'),
    ],
)
def test_refuses_with_the_reason(spark, spec, message):
    with pytest.raises(rabbet.InvalidRequestError, match=message):
        rabbet.spark.join(spark.range(3), spark.range(3), **spec)
