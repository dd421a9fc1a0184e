"""Sessions on one DuckDB database, with Snowflake's rules for transactions, locks and changes of type."""

import itertools
import threading
from collections import Counter, defaultdict

import duckdb
from results import DML, QUERY, Result, listing, snowflake_type
from sqlglot import exp
from translation import MACROS, Refused, decode, duck_type, encode, parse, translate

DATABASE = "ANALYTICS"

TABLES = """
create view main.tables as
select replace(schema_name, '^', '') as table_schema, replace(name, '^', '') as table_name, kind as table_type, comment, 'NO' as is_transient
from (
  select database_name, schema_name, table_name as name, 'BASE TABLE' as kind, comment from duckdb_tables()
  union all
  select database_name, schema_name, view_name, 'VIEW', comment from duckdb_views()
)
where database_name = current_database()
"""


class Account:
    def __init__(self) -> None:
        self.database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        self.database.execute(f'attach \':memory:\' as "{DATABASE}"; use "{DATABASE}"; {MACROS} {TABLES}')
        self.locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        # Two sessions may both create one table "if not exists", which in DuckDB is a conflict.
        self.defining = threading.Lock()
        self.commits: Counter[str] = Counter()
        self.ids = itertools.count(1)


class Session:
    def __init__(self, account: Account, schema: str) -> None:
        self.account, self.schema = account, encode(schema.upper())
        self.duck = account.database.cursor()
        self.duck.execute(f"use \"{DATABASE}\"; set TimeZone = 'America/Los_Angeles'")  # an account's default
        self.temporary: set[str] = set()
        self.transaction: int | None = None
        # DuckDB's own transaction begins with the first write, so that it sees what was committed while it waited.
        self.written: set[str] = set()
        self.held: set[str] = set()
        self.last = Result()

    def run(self, text: str) -> Result:
        if text.lower() == "describe result last_query_id()":  # which sqlglot lacks
            self.last = listing("name", "type", rows=list(self.last.columns))
        else:
            self.last = self.dispatch(parse(text))
        return self.last

    def dispatch(self, tree: exp.Expression) -> Result:
        if isinstance(tree, exp.Query):
            return self.query(tree)
        if isinstance(tree, exp.Describe):
            return self.describe(tree)
        if isinstance(tree, (exp.Insert, exp.Update, exp.Delete, exp.Merge)):
            return self.write(tree)
        if isinstance(tree, exp.Transaction):
            self.transaction = self.transaction or next(self.account.ids)
            return Result()
        self.end(commit=not isinstance(tree, exp.Rollback))
        if isinstance(tree, (exp.Create, exp.Alter, exp.Drop, exp.Comment)) and tree.args.get("kind") != "SESSION":
            with self.account.defining:
                self.define(tree)
        return Result()

    def end(self, commit: bool) -> None:
        if self.written:
            self.duck.execute("commit" if commit else "rollback")
            self.account.commits.update(self.written if commit else [])
        for table in self.held:
            self.account.locks[table].release()
        self.transaction, self.written, self.held = None, set(), set()

    def key(self, table: exp.Table) -> str:
        return f'"{table.db or self.schema}"."{table.name}"'

    def translate(self, tree: exp.Expression) -> str:
        named = {cte.alias for cte in tree.find_all(exp.CTE)}

        def place(table: exp.Table) -> None:
            if tree.args.get("kind") == "SCHEMA":
                return
            if table.db == "INFORMATION_SCHEMA":
                table.set("db", exp.to_identifier("main"))
            elif self.key(table) in self.temporary or table.arg_key == "this" and isinstance(table.parent, exp.AlterRename):
                table.set("db", None)
                table.set("catalog", None)
            elif table.name and not table.db and table.name not in named:
                table.set("db", exp.to_identifier(self.schema, quoted=True))

        return translate(tree, place)

    def query(self, tree: exp.Query) -> Result:
        if isinstance(tree, exp.Select) and not tree.args.get("from_") and (known := self.context(tree.selects[0])):
            return listing("value", rows=[known])
        rows = self.duck.execute(self.translate(tree)).fetchall()
        return Result([(decode(column[0]), snowflake_type(str(column[1]))) for column in self.duck.description], rows, QUERY)

    def context(self, function: exp.Expression) -> tuple[object] | None:
        name = function.sql("snowflake").split("(")[0].lower()
        if name in ("system$last_change_commit_time", "get_ddl"):
            table = parse("select * from " + function.expressions[-1].name)
            columns = self.query(exp.select("*").from_(table.args["from_"].this.copy()).limit(0)).columns
            key = self.key(table.args["from_"].this)
            if name == "get_ddl":
                required = self.duck.execute(f"select count(*) from (describe {key}) where \"null\" = 'NO'").fetchall()[0][0]
                return (", ".join(f'"{column}" {kind}' for column, kind in columns) + " NOT NULL" * required,)
            return (self.account.commits[key],)
        return {"current_transaction": (self.transaction,), "current_warehouse": ("TRANSFORMING",)}.get(name)

    def describe(self, tree: exp.Describe) -> Result:
        table = tree.this
        if tree.args.get("kind", "").upper() == "SCHEMA":
            name = table.name or table.db
            if not self.duck.execute("select 1 from duckdb_schemas() where schema_name = ?", [name]).fetchall():
                raise Refused(f"Schema '{decode(name)}' does not exist or not authorized.")
            return listing("name", rows=[])
        found = "select column_name, comment from duckdb_columns() where schema_name = ? and table_name = ?"
        rows = self.duck.execute(found, [table.db or self.schema, table.name]).fetchall()
        return listing("name", "comment", rows=[(decode(name), comment) for name, comment in rows])

    def target(self, tree: exp.Expression) -> exp.Table:
        table = tree.this.find(exp.Table)
        assert isinstance(table, exp.Table)
        return table

    def write(self, tree: exp.Expression) -> Result:
        table = self.target(tree).copy()
        key, sql = self.key(table), self.translate(tree)
        self.duck.execute(self.translate(exp.select("1").from_(table).limit(0)))  # a table that is missing takes no lock
        if not isinstance(tree, exp.Insert) and key not in self.held | self.temporary:
            self.account.locks[key].acquire()
            self.held.add(key)
        if not self.written:
            self.duck.begin()
        self.written.add(key)
        rows = []
        try:
            rows = self.duck.execute(sql).fetchall()
        finally:
            if self.transaction is None:
                self.end(commit=bool(rows))
        return Result([("number of rows", "NUMBER(19,0)")], rows, DML)

    def define(self, tree: exp.Expression) -> None:
        comment = tree.find(exp.SchemaCommentProperty)
        if isinstance(tree, exp.Create) and tree.kind != "SCHEMA":
            table = self.target(tree)
            key = self.key(table)
            if tree.find(exp.TemporaryProperty):
                self.describe(exp.Describe(this=exp.table_(table.db or self.schema), kind="SCHEMA"))
                self.temporary.add(key)
            else:
                tree.set("properties", None)
            if clone := tree.args.pop("clone", None):
                tree.set("expression", exp.select("*").from_(clone.this))
        if isinstance(tree, exp.Alter):
            self.check_change(tree)
        dropped = self.key(tree.this) if isinstance(tree, exp.Drop) else ""
        self.duck.execute(self.translate(tree))
        self.temporary.discard(dropped)
        if comment:
            self.duck.execute(f"comment on table {key} is {comment.this.sql('duckdb')}")

    def check_change(self, tree: exp.Alter) -> None:
        change = tree.find(exp.AlterColumn)
        if change and (wanted := change.args.get("dtype")):
            columns = self.query(exp.select(exp.column(change.this.copy())).from_(tree.this.copy()).limit(0)).columns
            stored = exp.DataType.build(columns[0][1], dialect="snowflake")
            if duck_type(stored).this != duck_type(wanted).this or stored.expressions[1:] != wanted.expressions[1:] or not stored.is_type("decimal", "varchar"):
                raise Refused(f"cannot change column {change.name} from type {columns[0][1]} to {wanted.sql('snowflake')}")
