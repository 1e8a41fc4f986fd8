import pytest

from corpus.html.parsing import parse
from crawler.catalogue import SOURCES
from crawler.reading.departments import departments_of

SURGERY = "<p>Udgivet af: Kirurgi</p>"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>Version: 2. Afdeling: Uddannelse. Gyldig fra: 2020</p>", ("Uddannelse", True)),
        ("<p>Udgivet af: IT Gældende for: Alle</p>", ("IT", True)),
        ("<p>Udgivet af: Indkøb, Version: 2</p>", ("Indkøb", True)),
        ("<p>Afdeling: Portør-central</p>", ("Portør-central", True)),
        ("<h3>Udgivet af</h3><p>Holbæk</p><h3>Afdeling</h3><p>IT</p>", ("Holbæk; IT", True)),
        (f"{SURGERY}<h2>Om dokumentet</h2><p>Afdeling: IT</p>", ("Kirurgi; IT", True)),
        (f"{SURGERY}<h2>Organisation</h2><ul><li>Administration</ul>", ("Kirurgi", False)),
        (f"{SURGERY}<h2>Fejl</h2><table><tr><td>Afdeling<td>IT</table>", ("Kirurgi", False)),
        (f"<nav><ul><li>Organisation<ul><li>IT</ul></ul></nav>{SURGERY}", ("Kirurgi", False)),
        (f"{SURGERY}<p>Ring til Medicinsk Afdeling: IT er nede</p>", ("Kirurgi", False)),
    ],
)
def test_the_properties_decide_and_not_the_text_or_the_menu(html, expected):
    assert departments_of(parse(html), SOURCES["sjaelland"]) == expected
