"""What dedup needs to know of a word. The lists give Danish, then common English and Spanish."""

import re
from functools import reduce
from operator import or_

# A word's roles, as bits.
BLANK = 1
"""Only punctuation, so no word at all."""
DASH = 2
NUMBER = 4
NEGATION = 8
UNIT = 16
"""Guarded wherever it stands, like a number and a negation."""
COUNTED = 32
"""A unit if one of the two words before it is a number or a unit: "3 hele dage"."""
ABBREVIATION = 64
"""A unit if the word before it is a number. No list could hold them all."""
LIMIT = 128
"""Part of the number or unit after it: "højst 4", "hver anden dag"."""
PER = 256
"""The word after it is a unit: "pr. dosis"."""
FRACTION = 512
AND = 1024
BAR = 2048
"""What stands between the cells of a table row."""

_NEGATIONS = """
    ikke ej ingen intet ingenting aldrig uden hverken næppe undtagen frarådes undgå undgås
    nej undtaget ingenlunde
    no not non never without neither nor none cannot sin ni nunca jamás ningún ninguna tampoco
"""
_NUMBERS = """
    nul én ét to tre fire fem seks syv otte ni ti elleve tolv tretten fjorten femten seksten
    sytten atten nitten tyve tredive fyrre halvtreds tres halvfjerds firs halvfems hundrede
    tusind tusinde million millioner milliard milliarder halv halvt halve halvanden kvart tredje
    fjerde femte sjette syvende ottende niende tiende tredjedel fjerdedel ellevte tolvte
    tredve ii iii iv v vii viii ix x xi xii xiii
    zero one two three four five six seven eight nine ten eleven twelve half once twice
    fifteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand
    cero uno dos cuatro cinco seis siete ocho nueve diez doce quince veinte treinta cien
"""
_UNITS = """
    g mg kg μg ug mcg ng gram kilo l dl cl ml μl liter mol mmol μmol nmol pmol ie i.e iu mm cm m
    mmhg kpa procent promille tsk spsk teske teskeer teskefuld teskefulde spiseske spiseskeer
    spiseskefuld spiseskefulde celsius fahrenheit
    dagligt ugentligt månedligt årligt morgen middag aften daily weekly monthly
"""
_PREFIXES = "kilo deci centi milli mili mikro micro nano piko pico"
_MEASURES = """
    g gr gram grams gramos liter liters litre litres litros meter mol molær ækvivalenter
    sekund sekunder seconds joule gray sievert
"""
"""Units with a prefix, and `COUNTED` without one."""
_TIMES = """
    sekund sekunder min minut minutter minuttet minutters time timer timen timers døgn døgnet
    dag dage dagen dages uge uger ugen ugers måned måneder måneden måneders år året års
    daglig dagligt ugentlig ugentligt månedlig månedligt årlig årligt gang gange nætter
    seconds minute minutes hour hours day days week weeks month months year years
    minutos hora horas día días semana semanas mes meses año años
"""
_AMOUNTS = """
    enhed enheder grader kalorier tablet tabletter kapsel kapsler
    dråbe dråber pust sug ampul ampuller hætteglas dosis doser plaster plastre brev breve pen penne
    sprøjte sprøjter injektion injektioner stikpille stikpiller glas genstand genstande
    mio mia mill meq bar cal kcal osm mosm rad sek ton watt pund inhalation inhalationer infusion
    infusioner måleske måleskeer målebæger målebægre
    unit units tablets capsule capsules drop drops dose doses
    unidades comprimido comprimidos gotas
"""
_LIMITS = "mindst højst maksimalt minimum maksimum max maks"
_ALTERNATIVES = (
    _TIMES,
    _AMOUNTS,
    f"{_LIMITS} over under minimalt maksimal minimal mindste største above below",
    "før efter inden before after antes después",
    "mere mindre større færre flere en et begge more less más menos",
    "høj højt høje højere højeste lav lavt lave lavere laveste forhøjet high low alta baja",
    "positiv positivt positive negativ negativt negative positivo positiva negativo negativa",
    "almindelig almindelige hyppig hyppige sjælden sjældne ofte sjældent common rare",
    "akut kronisk acute chronic",
    "højre venstre left right derecho derecha izquierdo izquierda",
    "første anden andet sidste dobbelt dobbelte enkelt first second last",
    "barn barnet børn voksen voksne unge ældre nyfødte spædbørn children adults niños adultos",
    "mand mænd kvinde kvinder drenge piger men women",
    "morgenen formiddag middagen eftermiddag aftenen nat natten sengetid",
    """øg øge øges øger øget nedsæt nedsætte nedsættes nedsætter nedsat reducere reduceres
    reducerer reduceret sænke sænkes sænker mindske mindskes mindsker fordobles halveres stiger
    falder increase increased decrease decreased""",
    "i.v i.m s.c p.o oral oralt",
)
"""A paragraph that has one word of a group where another has a second says something else."""
_ROUTES = ("intra", "subkutan", "subcutan", "sublingual", "peroral", "rektal", "epidural")
_REVERSING = ("hyper", "hypo", "kontra", "contra", "u")
"""Such a word is the alternative to the rest of itself. That "udslæt" has none does no harm."""
_SUBSTANCE_ENDINGS = """
    in ol il id am an at on ib ir ox ux ix ine ole ide ate one ina ona ida mab ium yre ase fen xen
    gen ren sen nac lac ast ant ost ept dem nem zem rim xim tim pim mod imu opa rel xel lor tor
    tal nyl xed cog pag
"""
"""How the names of active substances end. Those are all alternatives to each other. That "person"
and "kontrol" fit too matters only where one such word replaces another."""
_SHORT_WORDS = """
    i og af på er må at om de du så ud op vi få gå se nu ny små fra ind ad da ca kl
    a in of and or the is are on by y o u el la al
"""
"""These look like abbreviations of units, and are not."""
_VOWELS = "aeiouyæøå"
_SIGNS = frozenset("<>≤≥=±+−×%‰°")
_EDGES = "()[]{}\"'«»“”„‘’!?:;*•·●▪■◦\uf0b7"
_END_EDGES = _EDGES + ".,-–"  # A leading point or minus belongs to a number.
_TENS = ("tyve", "tredive", "fyrre", "halvtreds", "tres", "halvfjerds", "firs", "halvfems")
_COMPOUND_NUMBERS = tuple(f"og{ten}" for ten in _TENS)
_OPENINGS = frozenset(prefix[:3] for prefix in _ROUTES + _REVERSING)
_ENDINGS = frozenset(_SUBSTANCE_ENDINGS.split())
_JOINS = re.compile("[/,;()]")
_PREFIX = re.compile(f"^(?:{'|'.join(_REVERSING)})")


def _compounds(firsts: str, seconds: str) -> str:
    return " ".join(first + second for first in firsts.split() for second in seconds.split())


def _listed_roles() -> dict[str, int]:
    roles = dict.fromkeys(" ".join((_SHORT_WORDS, *_ALTERNATIVES)).split(), 0)
    for words, role in (
        (_NEGATIONS, NEGATION),
        (_NUMBERS, NUMBER),
        (_UNITS, UNIT),
        (_compounds(_PREFIXES, _MEASURES), UNIT),
        (_compounds("et to tre fire fem seks syv otte ni", "hundrede tusind tusinde"), NUMBER),
        (_compounds("depot smelte bruse tygge suge entero", "tablet tabletter"), COUNTED),
        (_TIMES + _AMOUNTS + _MEASURES, COUNTED),
        (f"{_LIMITS} anden andet", LIMIT),
        ("pr per", PER),
        ("halv halvt kvart", FRACTION),
        ("og", AND),
        ("|", BAR),
    ):
        roles |= {word: roles.get(word, 0) | role for word in words.split()}
    return roles | {"": BLANK}


_ROLES = _listed_roles()
_STAND_INS = {word: f" {n}" for n, group in enumerate(_ALTERNATIVES) for word in group.split()}


def describe(piece: str) -> tuple[str, str, int]:
    """For what stands between two spaces: its form, its neutral form and its roles.

    The form ignores the punctuation around a word, and ordinary letter case. Alternatives to each
    other have one neutral form.
    """
    word = piece if piece.isalpha() else piece.lstrip(_EDGES).rstrip(_END_EDGES)
    form = folded = word.casefold()
    if folded in _ROLES:
        if piece in ("-", "–"):
            return "-", "-", DASH
        return folded, _STAND_INS.get(folded, folded), _ROLES[folded]
    # Three letters around a vowel are an ordinary word, unless they are listed.
    roles = ABBREVIATION if len(word) < 3 or (len(word) == 3 and folded[1] not in _VOWELS) else 0
    # A capital inside a word can carry meaning: mIE is a billionth of MIE.
    if word != folded and not (word.istitle() or word.isupper() or word.islower()):
        form, roles = word, ABBREVIATION if len(word) <= 5 else 0
    if not folded.isalpha():
        roles |= _roles_of_marks(folded)
    elif "og" in folded and folded.endswith(_COMPOUND_NUMBERS):
        roles = NUMBER
    neutral = _neutral(folded) if folded[:3] in _OPENINGS or folded[0] == "u" else form
    stem = neutral.partition("behandling")[0].rstrip("s-®")
    is_substance = (stem[-2:] in _ENDINGS or stem[-3:] in _ENDINGS) and len(stem) > 5
    return form, " substance" if is_substance else neutral, roles


def _roles_of_marks(word: str) -> int:
    if any(map(str.isnumeric, word)) or not _SIGNS.isdisjoint(word):
        return NUMBER
    if word.endswith(("n't", "n’t")) or word.startswith(("ikke-", "non-")):
        return NEGATION
    if len(parts := _JOINS.split(word)) > 1:
        return reduce(or_, (_ROLES.get(part, 0) for part in parts)) & (UNIT | COUNTED | NEGATION)
    return ABBREVIATION if "." in word else 0


def _neutral(word: str) -> str:
    return _STAND_INS["oral"] if word.startswith(_ROUTES) else _PREFIX.sub("", word)
