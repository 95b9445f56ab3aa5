import ast

from suitesmith.suites.doctests import doctest_suite

SOURCE = '''
def f(items):
    """
    >>> from old.home import f
    >>> unused = 1
    >>> items = [2, 1]
    >>> items = f(items)
    >>> items == [1, 2]
    True
    >>> f([]) or None
    None
    """
'''


def test_each_example_gets_only_the_set_up_that_it_needs():
    assert doctest_suite(ast.parse(SOURCE).body[0], "m").split("\n\n\n") == [
        "from m import f",
        "def test_f_1():\n    items = [2, 1]\n    items = f(items)\n    assert items == [1, 2]",
        "def test_f_2():\n    assert (f([]) or None) is None\n",
    ]
