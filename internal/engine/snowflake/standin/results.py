"""Puts DuckDB's results into the JSON that Snowflake's driver reads."""

import datetime
import re
from dataclasses import dataclass, field

QUERY, DML, OTHER = 0x1000, 0x3000, 0x6000

TYPES = {
    "BOOLEAN": "BOOLEAN", "DOUBLE": "FLOAT", "FLOAT": "FLOAT", "DATE": "DATE", "TIME": "TIME(9)", "BLOB": "BINARY(8388608)",
    "VARCHAR": "VARCHAR(16777216)", "JSON": "VARIANT", "TIMESTAMP": "TIMESTAMP_NTZ(9)", "TIMESTAMP_MS": "TIMESTAMP_NTZ(3)",
    "TIMESTAMP_S": "TIMESTAMP_NTZ(0)", "TIMESTAMP WITH TIME ZONE": "TIMESTAMP_TZ(9)",
}  # fmt: skip
EPOCH = datetime.datetime.fromisoformat("1970-01-01")


def snowflake_type(duck: str) -> str:
    return "NUMBER(38,0)" if "INT" in duck else TYPES.get(duck, duck.replace("DECIMAL", "NUMBER"))


def seconds(span: datetime.timedelta) -> str:
    return f"{span.days * 86400 + span.seconds}.{span.microseconds:06}000"


def cell(value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return seconds(value - EPOCH.replace(tzinfo=datetime.UTC)) + " 1440"
    if isinstance(value, datetime.datetime):
        return seconds(value - EPOCH)
    if isinstance(value, datetime.date):
        return str((value - EPOCH.date()).days)
    if isinstance(value, datetime.time):
        return seconds(datetime.datetime.combine(EPOCH, value) - EPOCH)
    return value.hex() if isinstance(value, bytes) else str(value)


@dataclass
class Result:
    """A column is its name and its type, as DESCRIBE spells it."""

    columns: list[tuple[str, str]] = field(default_factory=lambda: [("status", "VARCHAR")])
    rows: list[tuple[object, ...]] = field(default_factory=lambda: [("Statement executed successfully.",)])
    kind: int = OTHER

    def data(self) -> dict[str, object]:
        types = []
        for name, spelling in self.columns:
            word, *numbers = re.findall(r"\w+", spelling)
            word = {"NUMBER": "fixed", "FLOAT": "real", "VARCHAR": "text"}.get(word, word.lower())
            types.append({"name": name, "type": word, "precision": int((numbers or [0])[0]), "scale": int((numbers or [0])[-1]), "nullable": True})
        rows = [[cell(value) for value in row] for row in self.rows]
        return {"rowtype": types, "rowset": rows, "total": len(rows), "returned": len(rows), "statementTypeId": self.kind, "queryResultFormat": "json"}


def listing(*names: str, rows: list[tuple[object, ...]]) -> Result:
    return Result([(name, "VARCHAR") for name in names], rows, QUERY)
