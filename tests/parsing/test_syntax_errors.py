"""Compiling only the changed functions of a file detects the same errors as compiling all of it."""

import ast

from gmlint.analysis.file_diff import FileDiff
from gmlint.config.roles import SOURCE
from gmlint.parsing.syntax_errors import SyntaxErrorKind, detect_syntax_error
from gmlint.vcs.change import FileChange
from gmlint.vcs.source import SourceFile

CART = """class Cart:
    size = {}

    def save(self):
        try:
            self.store()
{}
    def load(self):
        return self.fetch()
"""
HANDLER = "        except OSError:\n            raise\n"
SHOP = f"""{CART.format(1, HANDLER)}
    @cached(
        size,
    )
    async def total(
        self,
    ):
        def price(item):
            return item.price

        return sum(
            map(price, self.items)
        )

    currency = "EUR"


def empty(cart):
    if cart.size:
        return False
    else:
        return True
"""


def detect_error_in_change(old, new):
    return detect_syntax_error(
        FileDiff(
            FileChange(SourceFile("a.py", old.encode()), SourceFile("a.py", new.encode())), SOURCE, SOURCE
        ).new.stripped_source
    )


def is_valid_python(text):
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True


def test_method_with_removed_last_lines_is_compiled():
    assert not detect_error_in_change(CART.format(1, HANDLER), CART.format(2, HANDLER))
    assert detect_error_in_change(CART.format(1, HANDLER), CART.format(2, "")) is SyntaxErrorKind.MALFORMED_STATEMENT


def test_every_random_edit_that_breaks_syntax_is_detected(rounds):
    old, invalid_count = SHOP * 2, 0
    for seed, rng in rounds(400):
        lines = old.splitlines(True)
        for _ in range(rng.randint(1, 2)):
            index = rng.randrange(len(lines))
            lines[index : index + rng.randint(0, 3)] = rng.choice([[], [rng.choice(lines)], ["  " + lines[index]]])
        if not is_valid_python(new := "".join(lines)):
            invalid_count += 1
            assert detect_error_in_change(old, new), seed
    assert invalid_count > 100
