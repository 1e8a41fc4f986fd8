"""Frequent words that mark a text as prose in one language rather than in its neighbours.

They are chosen to be rare in medical Latin and in the other languages here.
"""

DANISH = "da"
NORWEGIAN = "no"
EITHER = "d/n"
"""Danish or Norwegian, whose commonest words are the same."""

COMMON_WORDS = {
    DANISH: """
        af ud hvad blev bliver blive blevet nogle noget nogen meget mere mellem gennem uden inden
        havde været hendes hende jer jeres vores sådan således måske altid aldrig tilbage igen
        op ind nej endnu desuden især hvornår hinanden næsten næste sidste anden andet gør gøre
        giver gives tage tager tages taget fået siger sagde bruge bruger bruges brug hjælp hjælpe
        køre læse sætte vælge kræver findes mulighed muligt læge lægen lægens lægemiddel
        lægemidlet lægemidler sygdom sygdomme sygdommen indeholder almindelige almindelig sjældne
        børn uge uger dage gange kvinder mænd høj højere højt øget penge spørgsmål oplysninger
    """,
    EITHER: "og ikke til på det med som eller har kan skal hvis ved fra også når før være hos",
    NORWEGIAN: """
        av ut hva ble blir bli blitt noen noe mye mer mellom gjennom uten innen hadde vært hennes
        dere våre slik kanskje alltid aldri tilbake igjen enn opp inn nei ennå dessuten etter å
        seg meg deg neste siste annen annet gjør gjøre gir gis tar tas tatt fått sier bruke bruker
        brukes bruk hjelp hjelpe finnes lege legen legemiddel legemidlet legemidler sykdom sykehus
        sykdommer sykdommen pasient pasienten pasienter pasientene inneholder vanlig vanlige
        vanligvis uke uker dager ganger kvinner høy høyere økt øke øker nå dersom mulig blant
        informasjon infeksjon operasjon bivirkningene symptomene ikkje eit
    """,
    "sv": """
        och att är inte för till från ett också när där här än även mycket mellan genom utan
        någon något några vad hur ska bör kunna vara finns detta dessa sedan många läkare läkaren
        läkemedel sjukdom sjukdomen används
    """,
    "is": "að ekki það við með fyrir á í eru eða",
    "de": """
        und ist nicht mit von zu für auf ein eine einer einem einen eines das dass sich sie ich wir
        wird werden wurde sind oder auch nach bei aus wenn kann können über zum zur nur noch wie
        durch haben sollte diese dieser
    """,
    "nl": "het een van niet zijn voor worden wordt dat aan bij naar deze ook maar",
    "en": """
        the of and that with this these those which are were been being was has should would could
        from their they there you your not but about after before than when who what will may must
        can other such it its is
    """,
    "es": """
        el los las y con del una por fue sus su al pero más años según también muy había hasta tras
        tratamiento días
    """,
    "pt": "não uma com em foi ao aos são pelo pela também você",
    "it": "di che il della delle degli sono è nel nella alla più anche",
    "fr": "le les une dans pour sont avec sur pas aux cette été à",
}
"""Danish, either and Norwegian come first, in that order."""
