from datetime import date
from decimal import Decimal

import pytest

from terrace.conversions.style import TextStyle
from terrace.errors import ProjectError
from terrace.projection.apply import UnknownColumn


def failures(row):
    return [(f.column, f.source, f.value) for f in row._failures or []]


def test_a_value_of_the_wrong_type_is_recorded_and_its_row_stays(project_sql):
    result = project_sql(
        "select id, cast(due as date) as due_date from raw_shop_orders",
        [{"id": "1", "due": "2026-03-01"}, {"id": "2", "due": "soon"}, {"id": "3", "due": " "}],
    )
    assert result.columns == ("id", "due_date")
    assert result.sources == {"id": {"id"}, "due_date": {"due"}}
    assert result.rows.dtypes[-1] == (
        "_failures",
        "array<struct<column:string,source:string,value:string,reason:string>>",
    )
    assert [tuple(row) for row in result.rows.collect()] == [
        ("1", date(2026, 3, 1), "a.csv", 1, None),
        ("2", None, "a.csv", 2, [("due_date", "due", "soon", "not a date")]),
        ("3", None, "a.csv", 3, None),
    ]


def test_every_way_to_write_a_cast_is_strict(project_sql):
    result = project_sql(
        """
        select cast(n as decimal(9, 2)) a, n::numeric(9, 2) as b, -trim(r.n) :: decimal(9, 2) * 2 owed,
            int(n) d,
            to_date(t) e, date(t) f, to_timestamp(t, 'dd/MM/yyyy') g, try_cast(n as decimal(9, 2)) h,
            try_to_timestamp(t) i, split(n, ';')[0]::decimal(9, 2)::int j, c::time, cast(n as string) k
        from raw_shop_orders r
        """,
        [{"n": "£1,200", "t": "03/04/2026", "c": "9:05 pm"}, {"n": "12.345", "t": "2024", "c": "25:00"}],
        TextStyle(date_order="dmy"),
    )
    good, bad = result.rows.collect()
    assert (good.a, good.b, good.owed, good.d, good.h, good.j) == (1200, 1200, -2400, 1200, 1200, 1200)
    assert (good.e, good.f, good.c, good.k) == (date(2026, 4, 3), date(2026, 4, 3), "21:05:00", "£1,200")
    assert good._failures is None
    assert [f.column for f in bad._failures] == ["a", "b", "owed", "d", "e", "f", "g", "j", "c"]
    assert set(bad[:11]) == {None}


def test_a_branch_that_is_not_taken_records_no_failure(project_sql):
    result = project_sql(
        """
        select
            case when kind = 'n' then cast(v as int) when kind = 'z' then 0
                else cast(w as int) end as searched,
            case kind when 'n' then v::int end as simple,
            if(kind <> 'n', null, cast(v as int)) as conditional,
            coalesce(cast(w as int), cast(v as int)) as fallback,
            kind between 'm' and 'o' and cast(v as int) > 1 as both,
            kind <> 'n' or cast(v as int) > 1 as either,
            case when w::int <> 0 then cast(6 / w::int as int) end as divided
        from raw_shop_orders
        """,
        [
            {"kind": "z", "v": "x", "w": "0"},
            {"kind": "n", "v": "5", "w": None},
            {"kind": "n", "v": "x", "w": "3"},
        ],
    )
    skipped, good, bad = result.rows.collect()
    assert (skipped[:7], skipped._failures) == ((0, None, None, 0, False, True, None), None)
    assert (good[:7], good._failures) == ((5, 5, 5, 5, True, True, None), None)
    assert [f.column for f in bad._failures] == ["searched", "simple", "conditional", "both", "either"]
    assert {(f.source, f.value) for f in bad._failures} == {("v", "x")}
    assert result.sources["searched"] == {"kind", "v", "w"}


def test_steps_and_earlier_aliases_keep_their_failures_and_sources(project_sql):
    result = project_sql(
        """
        with source as (select * from raw_shop_orders),
        typed as (select id, gross::decimal(20, 4) as major, cast(id as date) unused, _file from source)
        select id, major * 100 as scaled, cast(scaled as bigint) as minor, _file as sent_in from typed
        """,
        [{"id": "1", "gross": "19.99"}, {"id": "2", "gross": "12.345"}, {"id": "3", "gross": "x"}],
    )
    good, cut, bad = result.rows.collect()
    assert (good.minor, good.sent_in, good._failures) == (1999, "a.csv", None)
    assert failures(cut) == [("minor", "gross", "1234.5000")]
    assert failures(bad) == [("scaled", "gross", "x"), ("minor", "gross", "x")]
    assert result.sources == {"id": {"id"}, "scaled": {"gross"}, "minor": {"gross"}, "sent_in": set()}


def test_settings_are_values_and_never_code(project_sql):
    text = "it's \\ ${java.home} :rate"
    [row] = project_sql(
        """
        select :text as text, 1-:rate as rest, :as_of as today, :places[id] as places, :mixed.name as name,
            array_contains(:codes, id) as is_known, to_date(day, :spelling) as day, :flag flag,
            ':rate' as same
        from raw_shop_orders
        """,
        [{"id": "gbp", "day": "05.01.26"}],
        text=text,
        rate=-0.2,
        as_of=date(2026, 3, 1),
        places={"gbp": 2, "jpy": 0},
        mixed={"name": "x", "size": 1},
        codes=["gbp"],
        spelling="dd.MM.yy",
        flag=True,
    ).rows.collect()
    assert row[:9] == (text, Decimal("1.2"), date(2026, 3, 1), 2, "x", True, date(2026, 1, 5), True, ":rate")


def test_expressions_without_a_cast_mean_what_they_mean_to_spark(spark, project_sql):
    expressions = [
        r"regexp_extract(a, '(\\d+)', 1)",
        r"regexp_replace(a, r'\d', '#')",
        "split(a, ' ')[1]",
        "substring(a from 2 for 3) || \"it's\" 'x'",
        "trim(both 'a' from a)",
        "10L div 3 + 1.5BD - -2 + .5 + 1e2",
        "date'2026-01-31' + interval 1 month",
        "extract(year from timestamp '2026-01-01 00:00:00')",
        "dateadd(day, 1, date '2026-01-01')",
        "a is distinct from `b c`",
        "a not in ('x', 'y') and not (a like 'b%' or a <=> null)",
        "transform(split(a, ' '), x -> upper(x) || 'end')",
        "named_struct('k', a).k /* a remark */",
        "case when end = 'e' then end else a end",
        "greatest(a, `b c`) -- another\n",
        "length(a) >= 2 and 1 << 2 != 3",
        "hex(x'1F')",
        "length(a) between .5 and 9. and true",
        "cast(null as int)",
        "from_json('{\"k\": \"v\"}', 'k string').k",
    ]
    listed = ", ".join(f"{text} as c{n}" for n, text in enumerate(expressions))
    [row] = project_sql(
        f"select {listed} from raw_shop_orders", [{"a": "ab 12", "b c": "z", "end": "e"}]
    ).rows.collect()
    [expected] = spark.sql(f"select {listed} from values ('ab 12', 'z', 'e') t(a, `b c`, end)").collect()
    assert row[: len(expressions)] == tuple(expected)


def test_a_missing_column_is_named_with_its_line_and_the_near_name(project_sql):
    with pytest.raises(UnknownColumn) as raised:
        project_sql(
            "select id,\n id as b,\n cast(amont as int) as amount\nfrom raw_shop_orders",
            [{"id": "", "amount": ""}],
        )
    assert raised.value.column == "amont"
    assert str(raised.value) == "stg_shop_orders.sql:4: there is no column named amont. Did you mean amount?"


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ("cast(id as array<int>)", "no strict conversion to array<int>"),
        ("to_date(id, 'YYYY-MM-dd')", "has `YYYY`"),
        ("to_date(id, id)", "a pattern cannot be computed"),
        ("transform(array(id), x -> cast(x as int))", "inside a lambda"),
        ("trim(id) * 1.5", "the text of id is used as a number"),
        ("year(id)", "the text of id is used as a number, date"),
        ("cast(id + 1 as int)", "the text of id is used as a number"),
        ("if(_row = 1, cast(id + 1 as int), 0)", "the text of id is used as a number"),
        ("uper(id)", "UNRESOLVED_ROUTINE"),
        ("histogram_numeric(1, 2)", "cannot use an aggregate"),
    ],
)
def test_a_mistake_in_a_column_points_at_its_line(project_sql, item, cause):
    with pytest.raises(ProjectError, match=cause) as raised:
        project_sql(f"select id,\n {item} as b\nfrom raw_shop_orders", [{"id": "1"}])
    assert raised.value.place == "stg_shop_orders.sql:3"
