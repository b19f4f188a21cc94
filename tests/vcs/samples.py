"""A clean file, a version with one finding, and assertions, for tests of how a change is read."""

RULE = "swallow/dropped-error"
PADDING = "".join(f"LIMIT_{number} = {number}\n" for number in range(12))
GOOD = f"""{PADDING}

def save(order, store, log):
    try:
        store.write(order)
    except Exception:
        log.error("not saved")
        raise
    return order
"""
# `BAD` only deletes a line, so the finding requires both versions.
BAD = GOOD.replace("        raise\n", "")
UNFINISHED = "def total(items):\n    # TODO: count the tax\n    return sum(items)\n"


def get_finding_paths(result):
    assert result.status in (0, 1), result
    return sorted(finding["path"] for finding in result.json["findings"])


def assert_blocks(result, path="app.py"):
    assert (result.status, result.rules, get_finding_paths(result)) == (1, [RULE], [path]), result


def assert_clean(result):
    assert (result.status, result.rules, result.json["unchecked"]) == (0, [], []), result


def assert_refused(result, *words):
    assert result.status == 2, result
    assert "internal error" not in result.err, result
    assert all(word in result.err for word in (*words, "help:")), result


def get_path_pairs(change):
    """Return the old and new path of each file of `change`."""
    return [(file.old and file.old.path, file.new and file.new.path) for file in change.files]


def clone(make_repo, origin, *options, name="clone"):
    copy = make_repo(name)
    copy.git("clone", "--quiet", *options, origin.path.as_uri(), "copy")
    copy.path /= "copy"
    return copy
