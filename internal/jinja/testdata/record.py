"""Record in expected.json what Python's Jinja2 makes of templates.txt.

Needs the packages jinja2 and pytz.
"""

import datetime
import itertools
import json
import re
from pathlib import Path

import pytz
from jinja2.sandbox import SandboxedEnvironment

HERE = Path(__file__).parent
MODULES = {"datetime": datetime, "itertools": itertools, "pytz": pytz, "re": re}


def outcome(template: str) -> dict[str, str]:
    """Return the template with its output, or with the error that it raises."""
    env = SandboxedEnvironment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
    try:
        output = env.from_string(template).render(modules=MODULES, set=set)
    except Exception as error:  # noqa: BLE001 - any failure is an outcome to record
        return {"template": template, "error": type(error).__name__}
    return {"template": template, "output": output}


def main() -> None:
    """Rewrite expected.json."""
    lines = (HERE / "templates.txt").read_text(encoding="utf-8").splitlines()
    cases = [outcome(line.replace("⏎", "\n")) for line in lines if line[0] != "#"]
    text = json.dumps(cases, indent=1, ensure_ascii=False)
    (HERE / "expected.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
