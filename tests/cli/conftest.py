import pytest

ORDERS_SOURCE = "def save(order, store):\n    store.write(order)\n"
SILENT_HANDLER_SOURCE = (
    "def save(order, store):\n    try:\n        store.write(order)\n    except Exception:\n        pass\n"
)
CART_SOURCE = "def total(prices):\n    return sum(prices)\n"
CART_TEST = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"


@pytest.fixture
def sample_repo(repo):
    """A repository with one commit, and methods that introduce findings."""
    repo.commit({"orders.py": ORDERS_SOURCE, "cart.py": CART_SOURCE, "tests/test_cart.py": CART_TEST})
    repo.add_silent_handler = lambda path="orders.py": repo.write({path: SILENT_HANDLER_SOURCE})
    repo.weaken_assertion = lambda: repo.write({"tests/test_cart.py": CART_TEST.replace("== 3", "is not None")})
    repo.add_hedge_comment = lambda: repo.write(
        {"cart.py": "# This should work, but I have not tested it.\n" + CART_SOURCE}
    )
    return repo
