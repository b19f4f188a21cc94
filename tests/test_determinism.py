from gmlint.parsing.module import ParsedModule, load_language
from gmlint.vcs.source import SourceFile


def test_lowering_a_lambda_argument_twice_gives_equal_ir():
    source = SourceFile("cart_spec.rb", b"expect { cart.add }.to change(cart, -> { size }).by(1)\n")
    first, second = (ParsedModule(source, load_language("ruby")).body for _ in range(2))
    assert [statement.key for statement in first] == [statement.key for statement in second]
