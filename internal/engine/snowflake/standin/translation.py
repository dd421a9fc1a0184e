"""Turns a statement of Snowflake's into one of DuckDB's, or refuses it as Snowflake's documentation would."""

import re
from collections.abc import Callable

import sqlglot
from sqlglot import exp

Type = exp.DataType.Type

RESERVED = re.findall(
    r"\w+",
    """ALL ALTER AND ANY AS BETWEEN BY CHECK COLUMN CONNECT CREATE CURRENT DELETE DISTINCT DROP ELSE EXISTS FOLLOWING FOR
    FROM GRANT GROUP HAVING ILIKE IN INCREMENT INSERT INTERSECT INTO IS LIKE MINUS NOT NULL OF ON OR ORDER QUALIFY REGEXP
    REVOKE RLIKE ROW ROWS SAMPLE SELECT SET SOME START TABLE TABLESAMPLE THEN TO TRIGGER UNION UNIQUE UPDATE VALUES
    WHENEVER WHERE WINDOW WITH""",
)

# A cast to text follows the default output formats, which stop at the millisecond.
MACROS = """
create macro sf_time(x) as try_cast(cast(x as varchar) as timestamp);
create macro sf_text(x) as case
  when typeof(x) = 'TIMESTAMP WITH TIME ZONE' then strftime(try_cast(cast(x as varchar) as timestamptz), '%Y-%m-%d %H:%M:%S.%g %z') || '00'
  when typeof(x) like 'TIMESTAMP%' then strftime(sf_time(x), '%Y-%m-%d %H:%M:%S.%g')
  else cast(x as varchar) end;
create macro sf_instant(x) as cast(regexp_replace(cast(x as varchar), ' ([-+]\\d\\d):?(\\d\\d)$', '\\1:\\2') as timestamptz);
"""

PATTERNS = {"YYYY": "%Y", "MM": "%m", "DD": "%d", "HH24": "%H", "MI": "%M", "SS": "%S", "FF9": "%f000", "TZH:TZM": "%z:00"}


class Refused(Exception):
    """A statement that Snowflake would not compile."""


def encode(name: str) -> str:
    """DuckDB takes names in any letter case for the same, so each lower-case letter gets a mark."""
    return re.sub("[a-z^]", r"^\g<0>", name)


def decode(name: str) -> str:
    return re.sub(r"\^(.)", r"\1", name)


def parse(text: str) -> exp.Expression:
    """The tree has every name quoted, folded and encoded."""
    statements = sqlglot.parse(text, read="snowflake")
    if len(statements) != 1 or statements[0] is None:
        raise Refused(f"Actual statement count {len(statements)} did not match the desired statement count 1.")
    tree = statements[0]
    for node in tree.walk():
        check(node)
        if isinstance(node, exp.Identifier):
            node.set("this", encode(node.name if node.quoted else node.name.upper()))
            node.set("quoted", True)
    return tree


def check(node: exp.Expression) -> None:
    """Refuses what sqlglot reads in every dialect, and Snowflake's reference does not have."""
    if isinstance(node, exp.Command):
        raise Refused("sqlglot does not know this statement")
    if isinstance(node, exp.Identifier) and not node.quoted and node.name.upper() in RESERVED:
        raise Refused(f"{node.name} is a reserved word")
    if isinstance(node, exp.Create) and isinstance(node.this, exp.Table) and isinstance(query := node.expression, exp.Query):
        unnamed = [cell for cell in query.selects if not isinstance(cell, (exp.Alias, exp.Column, exp.Star))]
        if unnamed:
            raise Refused(f"Missing column specification for {unnamed[0].sql()}")
    if isinstance(node, exp.Filter):
        raise Refused("an aggregate takes no FILTER")
    if isinstance(node, exp.Window):
        if node.alias or node.arg_key == "windows":
            raise Refused("a window takes no name")
        ordered = (exp.RowNumber, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.Rank, exp.DenseRank)
        if not node.args.get("order") and (node.args.get("spec") or isinstance(node.this, ordered)):
            raise Refused("this window needs an ORDER BY")
    if isinstance(node, exp.Exists) and not isinstance(node.find_ancestor(exp.Where, exp.Select, exp.Create), (exp.Where, exp.Create)):
        raise Refused("EXISTS stands only in WHERE")
    if isinstance(node, exp.Values) and any(t.is_type("variant", "object", "array") for t in node.find_all(exp.DataType)):
        raise Refused("VALUES takes no semi-structured value")
    if isinstance(node, exp.DataType) and node.is_type(Type.JSON, Type.JSONB, Type.INTERVAL, Type.INT128, Type.USERDEFINED):
        raise Refused(f"Unsupported data type {node.sql()}")
    if isinstance(node, exp.Anonymous) and node.name.lower() in ("timezone", "error", "strftime", "string_agg", "epoch"):
        raise Refused(f"Unknown function {node.name}")


def call(name: str, *arguments: exp.Expression) -> exp.Expression:
    return exp.Anonymous(this=name, expressions=list(arguments))


def duck_type(given: exp.DataType) -> exp.DataType:
    name = None
    if given.is_type(Type.TIMESTAMPTZ, Type.TIMESTAMPLTZ):
        name = "timestamptz"
    elif given.is_type(Type.TIMESTAMP, Type.TIMESTAMPNTZ, Type.DATETIME):
        name = {"0": "timestamp_s", "3": "timestamp_ms"}.get(given.expressions[0].name if given.expressions else "", "timestamp")
    elif given.is_type(Type.VARIANT, Type.OBJECT, Type.ARRAY):
        name = "json"
    elif given.is_type(Type.TIME):
        name = "time"
    return exp.DataType(this=Type.USERDEFINED, kind=name) if name else given


def respell(node: exp.Expression) -> exp.Expression:
    """What sqlglot leaves as it is, though the two engines differ. The node's children are done."""
    if isinstance(node, exp.DataType):
        return duck_type(node)
    if isinstance(node, exp.Cast) and node.to.is_type("varchar", "text") and not isinstance(node.this, (exp.Null, exp.Literal)):
        return call("sf_text", node.this)
    if isinstance(node, exp.Cast) and node.to.args.get("kind") == "timestamptz":
        return call("sf_instant", node.this)
    if isinstance(node, exp.Collate) and node.expression.name == "":
        return exp.Paren(this=node.this)
    if isinstance(node, (exp.ToChar, exp.TimeToStr)) and (layout := node.args.get("format")):
        pattern = re.sub("TZH:TZM|[A-Z]+[0-9]*(?<!%[A-Z])", lambda word: PATTERNS.get(word[0], word[0]), layout.name)
        return call("strftime", node.this, exp.Literal.string(pattern.replace("%f_nine", "%f000")))
    if isinstance(node, exp.Values) and not node.alias and not isinstance(node.parent, exp.Insert):
        names = [exp.to_identifier(f"COLUMN{i + 1}") for i in range(len(node.expressions[0].expressions))]
        node.set("alias", exp.TableAlias(this=exp.to_identifier("given"), columns=names))
    if "seq8" in (node.key, node.name.lower() if isinstance(node, exp.Anonymous) else ""):
        return exp.cast(exp.Null(), "int")
    if isinstance(node, exp.Mod):  # sqlglot would make an operator of the call, with no parentheses
        return call("mod", node.this, node.expression)
    if isinstance(node, exp.ConvertTimezone):
        instant = node.args["timestamp"]
        if source := node.args.get("source_tz"):
            instant = call("timezone", source, instant)
        return call("timezone", node.args["target_tz"], instant)
    if isinstance(node, (exp.DateAdd, exp.TimeAdd)) and node.text("unit").upper() == "MICROSECOND":
        return exp.Paren(this=exp.Add(this=node.this, expression=call("to_microseconds", exp.cast(node.expression, "bigint"))))
    if isinstance(node, (exp.DateTrunc, exp.TimestampTrunc)):
        return call("date_trunc", exp.Literal.string(node.text("unit")), node.this)
    if isinstance(node, (exp.TransientProperty, exp.CopyGrantsProperty)):
        return exp.Properties()
    return node


def translate(tree: exp.Expression, place: Callable[[exp.Table], None]) -> str:
    """place fills in, or corrects, each table's database and schema."""
    for node in reversed(list(tree.bfs())):
        if isinstance(node, exp.Table):
            place(node)
        elif (other := respell(node)) is not node:
            node.replace(other)
    return tree.sql("duckdb", copy=False, comments=False)
