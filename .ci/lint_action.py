"""Usage: lint_action.py ACTIONLINT

actionlint reads only workflows, so it gets one that calls the action, one made of its steps, and those in the docs.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

action = yaml.safe_load(Path("action.yml").read_bytes())


def dump_workflow(on: object, steps: object) -> str:
    return yaml.safe_dump({"on": on, "jobs": {"check": {"runs-on": "ubuntu-latest", "steps": steps}}})


inputs = {name: {"type": "string"} for name in action["inputs"]}
documented = re.findall(r"```yaml\n(name:.*?)```", Path("docs/ci.md").read_text("utf-8"), re.DOTALL)
workflows = [
    dump_workflow("push", [{"uses": "./", "with": dict.fromkeys(inputs, "x")}]),
    dump_workflow({"workflow_call": {"inputs": inputs}}, action["runs"]["steps"]),
    *(re.sub(r"uses: OWNER/gmlint@\S+", "uses: ./", text) for text in documented),
]
with tempfile.TemporaryDirectory() as directory:
    subprocess.run(["git", "init", "--quiet", directory], check=True)
    shutil.copy("action.yml", directory)
    Path(directory, ".github/workflows").mkdir(parents=True)
    for number, text in enumerate(workflows):
        Path(directory, f".github/workflows/{number}.yml").write_text(text, "utf-8")
    subprocess.run([sys.argv[1]], cwd=directory, check=True)
print(f"{len(workflows)} workflows are valid.")
