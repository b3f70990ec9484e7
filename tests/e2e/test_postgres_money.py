"""Postgres reads an amount of money by the server's locale, in which 1.25 may be 125, or be rounded to 1."""

import subprocess
import tempfile
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest

from tests.harness.loader import Report
from tests.harness.postgres_server import FAST_AND_UNSAFE, postgres_server

# The decimal mark, what parts thousands, and the digits of a fraction.
LOCALES = {"comma": (",", ".", 2), "whole": (".", ",", 0), "mills": (".", ",", 3)}


def define_locale(path, mark, separator, digits):
    """The machine may have no locale but C, nor the sources of any."""
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    path.with_suffix(".map").write_text(f"<code_set_name> ANSI_X3.4-1968\nCHARMAP\n{characters}END CHARMAP\n")
    source = f"""LC_MONETARY
        mon_decimal_point "{mark}"
        mon_thousands_sep "{separator}"
        frac_digits {digits}
        END LC_MONETARY
    """
    subprocess.run(
        ["localedef", "--force", "--quiet", "-f", path.with_suffix(".map"), path], input=source.encode(), check=False
    )
    assert (path / "LC_MONETARY").exists()


@pytest.fixture(scope="module")
def server():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        Path(folder).chmod(0o755)
        for name, facts in LOCALES.items():
            define_locale(Path(folder, name), *facts)
        patch.setenv("LOCPATH", folder)
        with postgres_server(FAST_AND_UNSAFE) as url:
            patch.undo()
            yield url


def database_in(server, locale):
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"create database {locale}")
        connection.execute(f"alter database {locale} set lc_monetary = {locale}")
    with psycopg.connect(f"{server}/{locale}") as connection:
        connection.execute("create table t (one money); create table u (many money[])")
    return f"{server}/{locale}"


def amounts(url):
    with psycopg.connect(url) as connection:
        return [amount for (amount,) in connection.execute("select one::numeric from t order by 1")]


@pytest.mark.parametrize(("locale", "stored"), [("whole", ["-7"]), ("mills", ["-7", "1.25", "1.255"])])
def test_an_amount_has_the_digits_of_the_servers_currency(lade, server, locale, stored):
    url = database_in(server, locale)
    lade("load", lade.write("t.jsonl", [{"one": n} for n in (-7, 1.25, 1.255, 1.2555)]), url)
    assert amounts(url) == list(map(Decimal, stored))


def test_a_decimal_comma_is_refused_with_a_way_out(lade, server):
    url = database_in(server, "comma")
    for source in (lade.write("t.jsonl", [{"one": 1.25}]), lade.write("u.jsonl", [{"many": [1.25]}])):
        assert "lc_monetary=C" in Report(lade.json("load", source, url, exit=1)).error
    lade("load", "t.jsonl", f"{url}?options=-c%20lc_monetary%3DC")
    assert amounts(url) == [Decimal("1.25")]
