"""The sources of the MeDa-BERT paper, as data. `docs/sources.md` says what is unconfirmed."""

import dataclasses
import string

from crawler.sources import Source

NETDOKTOR = Source(
    name="netdoktor",
    hosts=("netdoktor.dk",),
    start_urls=("https://netdoktor.dk/",),
    # Appendix A.1 of the paper, with the calculators and the word "forum" added.
    excluded_words=(
        "testdigselv",
        "behandlerguiden",
        "nyhedsbrev",
        "nyheder",
        "privacypolicy",
        "kontaktnetdoktor",
        "cookieinformation",
        "disclaimer",
        "sponsorindhold",
        "interactivetests",
    ),
    excluded_sections=("kultur", "interactive"),
    forum_words=("debat", "discussions", "forum"),
    question_words=("brevkasse",),
    remove_selectors=(".common-advert-bold",),
)

_MEDICIN_HOSTS = ("pro.medicin.dk", "min.medicin.dk", "www.indlaegssedler.dk")
_LETTERS = f"{string.ascii_lowercase}æøå{string.digits}"

MEDICIN = Source(
    name="medicin",
    hosts=_MEDICIN_HOSTS,
    start_urls=tuple(
        f"https://{host}/{path}"
        for path in ("", *(f"Search/Search/SearchAlpha/{letter}" for letter in _LETTERS))
        for host in _MEDICIN_HOSTS
    ),
    index_paths=("/$", "/Search/"),
    excluded_paths=("/resource/media/", "/resource/pakningsfoto/"),
    title_selectors=("h1.ptitle",),
    # Many sections are a line or a few links, and their headings are called "header".
    keep_selectors=(
        "h1.ptitle, h1:has(+ h2), h1 + h2",
        ".glob-praeparat-indholdsstofffer-header",
        ".glob-content-section-wrapper",
        ".glob-content-header-openclose-wrapper",
        ".glob-content-section-text",
        ".glob-ident-row-openclose",
        "table.pipTable",
    ),
    # The verdict on pregnancy and breastfeeding is an icon.
    image_selectors=(".glob-content-header-openclose-image-wrapper img",),
    remove_lines=("Åbn", "Luk", "Åbn/luk", "Fold ud", "Fold ind", "Fold alle afsnit ud", "Til top"),
)

_HANDBOOKS = ("/sundhedsfaglig/laegehaandbogen/", "/borger/patienthaandbogen/")

SUNDHED = Source(
    name="sundhed",
    hosts=("www.sundhed.dk",),
    start_urls=tuple(f"https://www.sundhed.dk{path}" for path in _HANDBOOKS),
    sitemaps=(
        "https://www.sundhed.dk/sitemap-laegehaandbog.xml",
        "https://www.sundhed.dk/sitemap-patienthaandbog.xml",
    ),
    # The rest of the portal holds personal health records behind a login.
    paths=_HANDBOOKS,
    excluded_paths=("*/illustrationer/", "*/animationer/", "*/soeg/"),
    title_selectors=("article h1",),
    # The body is a `p` that holds blocks, which a parser moves out of it.
    content_selectors=("article:has(p[data-sdk-core-htmlcompile])",),
    keep_selectors=("article h1", "div.faktabox"),
    remove_selectors=("div.meta-data",),
)

WIKIPEDIA = Source(
    name="wikipedia",
    protocol="wikipedia",
    language="da",
    licence="CC-BY-SA-4.0",
    categories=(
        "Anatomi",
        "Fysiologi",
        "Sygdomme",
        "Lægemidler",
        "Epidemiologi",
        "Diagnostik",
        "Medicinske procedurer",
        "Medicinske specialer",
        "Medicinsk fysik",
        "Medicinsk udstyr",
    ),
    excluded_categories=("Personer", "Virksomheder"),
    follow_links=False,
    render="never",
    title_selectors=("#firstHeading",),
    content_selectors=("#mw-content-text", ".mw-parser-output"),
    keep_selectors=("#firstHeading",),
    remove_selectors=(
        ".mw-editsection, .editsection, .mw-jump-link, #siteSub, #contentSub, .printfooter",
        ".reference, .mw-ref, .reflist, .references, .mw-references-wrap, .refbegin",
        ".toc, #toc, .hatnote, .dablink, .navbox, .vertical-navbox, .catlinks, .noprint",
        ".metadata, .ambox, .stub, .sistersitebox, .shortdescription, .noarticletext",
    ),
    remove_headings=(
        *("Referencer", "Noter", "Fodnoter", "Kilder", "Litteratur", "Henvisninger", "Se også"),
        *("Eksterne henvisninger", "Ekstern henvisning", "Eksterne links", "Kilder og noter"),
        *("Kilder og henvisninger", "Kilder/referencer", "Noter og referencer"),
        *("References", "Notes", "Sources", "Further reading", "See also", "External links"),
    ),
)

_GUIDELINES = Source(
    name="",
    index_paths=("/$",),
    department_labels=(
        *("Udgivet af", "Udgiver", "Afdeling", "Enhed", "Organisation"),
        *("Organisatorisk enhed", "Organisatorisk placering", "Ansvarlig afdeling"),
    ),
    audience_labels=("Gældende for", "Gælder for", "Dokumentbrugere"),
    remove_selectors=('a[href*="#_Toc"]', '[class^="MsoToc"]'),
    remove_lines=(
        *("Tilbage til top", "Tilbage til toppen", "Til top"),
        *("Ignorer kommandoer på båndet", "Gå til hovedindhold"),
    ),
)

# The excluded departments are those of the paper's Table 4.
REGIONS = (
    dataclasses.replace(
        _GUIDELINES,
        name="hovedstaden",
        protocol="domino",
        hosts=("vip.regionh.dk",),
        excluded_departments=(
            "Den sociale virksomhed",
            "Center for ejendomme",
            "Center for HR",
            "Center for Regional Udvikling",
            "Region Hovedstadens Apotek",
            "Steno Diabetes Center Copenhagen",
        ),
    ),
    dataclasses.replace(
        _GUIDELINES,
        name="nordjylland",
        hosts=("pri.rn.dk",),
        excluded_paths=("/_layouts/*.aspx",),
        # The table's "Logistik Service" may be two names run together.
        excluded_departments=(
            "Logistik afdeling",
            "Teknisk Afdeling Himmerland",
            "Teknik",
            "Logistik Service",
            "Logistik",
            "Service",
        ),
    ),
    dataclasses.replace(
        _GUIDELINES,
        name="syddanmark",
        hosts=("ekstern.infonet.regionsyddanmark.dk",),
        excluded_departments=("Administration", "Service", "PsykInfo"),
    ),
    dataclasses.replace(
        _GUIDELINES,
        name="sjaelland",
        hosts=("dok.regionsjaelland.dk",),
        excluded_departments=(
            "Administration",
            "HR organisation og ledelse",
            "Indkøb",
            "IT",
            "PortørCentral",
            "Rengøring",
            "Økonomi",
            "Uddannelse",
        ),
    ),
    dataclasses.replace(
        _GUIDELINES,
        name="midtjylland",
        protocol="domino",
        hosts=("e-dok.rm.dk",),
        start_urls=(
            "https://e-dok.rm.dk/edok/enduser/Portal.nsf/AEnterpriseSearchJSON"
            "?OpenAgent&q=*&startIndex=1",
        ),
    ),
)

SITE = Source(name="site")
"""Any other site, and what a source that `meda.toml` names for itself starts from."""

SOURCES = {each.name: each for each in (NETDOKTOR, MEDICIN, SUNDHED, WIKIPEDIA, *REGIONS, SITE)}
