"""What a site says around its texts, in Danish and the commonest languages of the web.

The patterns are for text in lower case.
"""

import re


def _any_of(*branches: str) -> re.Pattern[str]:
    return re.compile("|".join(branches))


JUMP = _any_of(
    r"(?:gå |tilbage |retur )?til (?:sidens )?(?:top|toppen|indhold\w*)(?: af siden| på siden)?",
    r"(?:gå|spring|hop) (?:direkte |videre )?til .{0,25}(?:indhold|menu|navigation|søgning)\w*",
    r"spring .{0,25} over|ignorer kommandoer på båndet|slå .{0,30} (?:til|fra)",
    r"(?:(?:back |go |scroll )?to )?top|(?:skip|jump) (?:directly )?(?:to|ribbon) .{0,30}",
    r"nach oben|zu[mr] .{0,20} springen|(?:direkt )?zum (?:inhalt|\w*anfang)|aller au .{0,20}",
)
"""The whole text of a link that only moves about the page."""

POINTER = _any_of(
    r"læs (?:også|mere)\b|se også(?=:|$)|mest læste?\b",
    r"relatere(?:t|de) (?:artikler|indhold|links|nyheder|sider)",
    r"read (?:more|also|next)\b|also read\b|see (?:also|more)(?=:|$)|click here|don.t miss",
    r"related(?=:|$| (?:articles|content|links|news|posts|stories))|recommended for you",
    r"more (?:on|from|about|stories)\b|you (?:may|might) also|most (?:read|popular)",
    r"(?:lesen sie|lies|siehe) auch|auch (?:interessant|lesenswert)|das könnte sie|weiterlesen",
    r"mehr (?:zum?|aus|dazu|themen|lesen)\b|(?:ähnliche|weitere|verwandte) (?:artikel|beiträge)",
    r"zurück zu[mr]?\b|(?:à )?(?:lire|voir) aussi|(?:leer?|lea|ver) (?:también|más)",
    r"te puede interesar|leia (?:também|mais)|leggi anche|lees ook|l[äe]s (?:också|også|mer)\b",
    r"(?:czytaj|zobacz) (?:też|także|więcej)",
)
"""The start of a line that leads to other pages."""

NOTICE = _any_of(
    r"(?:annonce|reklame|advert(?:isement)?|sponsored|anzeige|werbung|publici(?:dad|té))\W*$",
    r"(?:udskriv|print|drucken|share|tweet|(?:\w+ )?teilen|loading|tags)\W*$",
    r"©|copyright\b|alle rettigheder|all rights reserved|alle rechte",
    r"(?:\w*foto|photo|(?:titel|symbol)?bild|image|crédito?)s?(?: credits?)?(?: ?:| by\b)",
    r"(?:del|udskriv|print) (?:denne |dette )?(?:siden?\b|artik|på (?:facebook|linkedin))",
    r"(?:share|like) this\b|share on\b|follow (?:us|me)\b|følg os\b",
    r"(?:tilmeld dig|modtag|få) .{0,30}nyhedsbrev|(?:subscribe|sign up) (?:to|for|now|here)\b",
    r"this entry was posted|dieser (?:eintrag|beitrag) wurde|(?:posted|filed) (?:in|by|under)\b",
    r"(?:tags?|tagged|schlagw\w+) ?:|\d+ (?:comments?|kommentare?r?)\W*$",
    r"(?:skriv en|leave a|schreibe einen) (?:kommentar|reply|comment)\W*$",
)
"""The start of a line about the page itself."""

STAMP = _any_of(
    r"(?:last |zuletzt )?(?:published|updated|posted|veröffentlicht|aktualisiert).*\d.{0,7}$",
    r"(?:sidst )?(?:udgivet|opdateret|publi[cé]|actualizado).*\d.{0,7}$",
    r".*\b20\d\d\b.{0,6}\b\d?\d:\d\d\b.{0,12}$",
    r"(?:e-?mail|facebook|twitter|whatsapp|pinterest|close|schließen|caption|play|video|menu)\W*$",
    r"(?:trending|comments|kommentare|(?:image|bild) \d+ (?:of|von) \d+)\W*$",
)
"""A line that dates a story, or labels a button."""

APPEAL = _any_of(
    "newsletter|nyhedsbrev|cookies|javascript|subscri(?:be|ption)|abonn[ie]|suscr[ií]b|affiliate",
    r"datenschutzerkl|privacy policy|telegram|whatsapp|patreon|paypal|\bsign up|\blike us on",
    r"f[oø]l[lg].{0,40}(?:twitter|facebook|instagram)",
)
"""Words of a site that addresses its readers."""

CREDIT = _any_of(r"©|\b(?:foto|photo|bild|crédito?)s?:|getty|reuters|scanpix|ritzau|shutterstock")
"""Names the owner of a photograph."""

NUMBERED = _any_of(r"\W*(?:fig|tab|billede|boks|box|abb|skema|illustration)\w*\.? ?\d")
"""The start of a caption that the text can refer to."""
