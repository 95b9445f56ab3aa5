from pathlib import Path

README = Path(__file__).parents[2] / "README.md"


def test_the_readme_shows_real_output(suitesmith, files):
    files(
        {
            "pyproject.toml": "",
            "src/shop/__init__.py": "",
            "src/shop/prices.py": "def ships_free(total):\n    return total >= 50\n",
            "tests/test_prices.py": """
                from shop.prices import ships_free

                def test_free():
                    assert ships_free(80)
                    assert not ships_free(20)
            """,
        }
    )
    shown = suitesmith("score", "src/shop").out
    assert f"$ suitesmith score src/shop\n{shown}```" in README.read_text()
