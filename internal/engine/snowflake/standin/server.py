"""Runs a command beside a stand-in for Snowflake, on loopback. It is not Snowflake: docs/snowflake.md says what it shows.

The command finds a profiles.yml for it in ASOF_TEST_SNOWFLAKE. This fails if the command does,
or if sqlglot could not parse one of the statements as Snowflake's.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlparse

import duckdb
from sessions import DATABASE, Account, Session
from sqlglot.errors import SqlglotError
from translation import Refused


class Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.account = Account()
        self.sessions: dict[str, Session] = {}
        self.statements = 0
        self.unparsed: list[str] = []

    def log_in(self, schema: str) -> dict[str, object]:
        number = next(self.account.ids)
        self.sessions[str(number)] = Session(self.account, schema)
        return {"success": True, "data": {"token": str(number), "masterToken": "none", "sessionId": number}}

    def answer(self, session: Session, text: str) -> dict[str, object]:
        self.statements += 1
        try:
            return {"success": True, "data": session.run(text).data()}
        except SqlglotError as error:
            self.unparsed.append(f"{error}\n{text}")
            message = str(error)
        except (Refused, duckdb.Error) as error:
            message = str(error).replace("^", "")
        if os.environ.get("ASOF_TEST_VERBOSE") and "does not exist" not in message:
            print(message, text, sep="\n", file=sys.stderr)
        return {"success": False, "code": "002003", "message": "SQL error:\n" + message, "data": {"sqlState": "42000"}}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_POST(self) -> None:
        address = urlparse(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", '""').split('"')[1]
        answer: dict[str, object] = {"success": True}
        if address.path == "/session/v1/login-request":
            answer = self.server.log_in(parse_qs(address.query)["schemaName"][0])
        elif address.path == "/queries/v1/query-request":
            answer = self.server.answer(self.server.sessions[token], json.loads(body)["sqlText"])
        elif address.path == "/session":
            self.server.sessions.pop(token).end(commit=False)
        encoded = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, format: str, *args: object) -> None:
        pass


def main() -> int:
    server = Server()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    output = {
        "type": "snowflake", "account": "stand-in", "user": "asof", "password": "not checked", "database": DATABASE.lower(), "schema": "asof_test",
        "protocol": "http", "host": "127.0.0.1", "port": server.server_port,
    }  # fmt: skip
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "profiles.yml")
        path.write_text(json.dumps({"asof_test": {"target": "stand_in", "outputs": {"stand_in": output}}}))
        status = subprocess.call(sys.argv[1:], env={**os.environ, "ASOF_TEST_SNOWFLAKE": str(path)})
    print(*server.unparsed[:5], f"The stand-in got {server.statements} statements; {len(server.unparsed)} did not parse.", sep="\n\n")
    return 1 if status or server.unparsed or not server.statements else 0


if __name__ == "__main__":
    sys.exit(main())
