"""A hook reply does not quote a secret of a changed file that the hook does not lint."""

import json
import random
import string

import pytest

PASSWORD = "".join(random.Random(5).choices(string.ascii_letters + string.digits, k=18))
CONFIG = {"config.yml": f"password: {PASSWORD}\n"}
WEAKENED_TEST = "def test_load():\n    assert load().value\n"


@pytest.mark.parametrize("origin", ["before_start", "shell", "commit", "deletion"])
def test_reply_redacts_secret_of_other_file(project, make_agent, origin):
    project.commit({"tests/test_load.py": WEAKENED_TEST.replace("value", f'value == "{PASSWORD}"')})
    if origin == "before_start":
        project.write(CONFIG)
    elif origin == "deletion":
        project.commit(CONFIG)
    agent = make_agent("claude")
    agent.start()
    if origin == "commit":
        project.commit(CONFIG)
    else:
        project.write({"config.yml": None} if origin == "deletion" else CONFIG)
    for reply in map(json.dumps, (agent.edit("tests/test_load.py", WEAKENED_TEST), agent.stop())):
        assert "tests/weakened-assertion" in reply
        assert PASSWORD not in reply
