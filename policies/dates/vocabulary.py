"""The words that dates are written with, in the languages of most of the web. All are in lower case."""

# From January on. Croatian is left out: its "listopad" is October, where the Polish one is November.
MONTHS = [
    tuple(names.split())
    for names in (
        """january jan januar jänner jän janvier janv enero ene janeiro gennaio gen gener januari
        tammikuuta styczeń stycznia sty ledna január ianuarie ocak январь января янв січня януари
        ιανουαρίου يناير ינואר जनवरी มกราคม""",
        """february feb februar febr février fevrier févr fév febrero fevereiro fev febbraio febrer februari
        helmikuuta luty lutego lut února február februarie şubat февраль февраля фев лютого февруари
        φεβρουαρίου فبراير פברואר फरवरी กุมภาพันธ์""",
        """march mar märz maerz mär mrz mars marzo março març maart mrt maret marts
        maaliskuuta marzec marca března március martie mart март марта мар березня
        μαρτίου مارس מרץ मार्च มีนาคม""",
        """april apr avril avr abril abr aprile
        huhtikuuta kwiecień kwietnia kwi dubna április aprilie nisan апрель апреля апр квітня април
        απριλίου أبريل ابريل אפריל अप्रैल เมษายน""",
        """may mai mayo maio maggio mag maig mei maj
        toukokuuta maja května május mayıs май мая травня
        μαΐου مايو מאי मई พฤษภาคม""",
        """june jun juni juin junio junho giugno giu juny
        kesäkuuta czerwiec czerwca cze června június iunie haziran июнь июня июн червня юни
        ιουνίου يونيو יוני जून มิถุนายน""",
        """july jul juli juillet juil julio julho luglio lug juliol
        heinäkuuta lipiec lipca lip července július iulie temmuz июль июля июл липня юли
        ιουλίου يوليو יולי जुलाई กรกฎาคม""",
        """august aug août aout agosto ago agost augustus augusti agustus
        elokuuta sierpień sierpnia sie srpna augusztus ağustos август августа авг серпня
        αυγούστου أغسطس אוגוסט अगस्त สิงหาคม""",
        """september sep sept septembre septiembre setiembre setembro settembre set setembre
        syyskuuta wrzesień września wrz září szeptember septembrie eylül сентябрь сентября сен вересня
        септември σεπτεμβρίου سبتمبر ספטמבר सितंबर กันยายน""",
        """october oct oktober okt octobre octubre outubro out ottobre ott
        lokakuuta październik października paź října október octombrie ekim октябрь октября окт жовтня
        октомври οκτωβρίου أكتوبر אוקטובר अक्टूबर ตุลาคม""",
        """november nov novembre noviembre novembro
        marraskuuta listopad listopada lis listopadu noiembrie kasım ноябрь ноября ноя листопада ноември
        νοεμβρίου نوفمبر נובמבר नवंबर พฤศจิกายน""",
        """december dec dezember dez décembre decembre déc diciembre dic dezembro dicembre desembre desember
        joulukuuta grudzień grudnia gru prosince decembrie aralık декабрь декабря дек грудня декември
        δεκεμβρίου ديسمبر דצמבר दिसंबर ธันวาคม""",
    )
]

# Patterns for the unit of "3 days ago", and for the word that puts it in the past.
UNITS = {
    "hours": r"h\b|hr|hou|heu|hor|or[ae]|std|stund|uur|godz|час|saat|小时|小時|時間|시간",
    "minutes": r"min|мин|dakika|分|분",
    "seconds": r"se[ckg]|сек|秒|초",
    "days": r"d\b|day|tag|jour|d[ií]a|giorn|dag|dni|dzie|дн|день|gün|天|日|일",
    "weeks": r"w\b|wk|week|woche|sema|settiman|weken|ty[gd]|недел|hafta|周|週|星期|주",
    "months": r"mo\b|mos\b|mon|mois|m[eê]s|maand|mies|месяц|ay\b|个月|個月|[かヶカケ]月|개월|달",
    "years": r"y\b|yr|year|jahr|ans?\b|a[ñn]n?[oi]|jaar|lat|rok|год|лет|yıl|年|년",
}
AGO_BEFORE = "vor|il y a|hace|há"
AGO_AFTER = "ago|fa|atrás|geleden|temu|назад|önce|前|전"
_TODAY = "today heute aujourd'hui hoy hoje oggi vandaag dzisiaj сегодня bugün 今天 今日 오늘"
_YESTERDAY = "yesterday gestern hier ayer ontem ieri gisteren wczoraj вчера dün 昨天 昨日 어제"
DAYS_AGO = {word: days for days, words in enumerate((_TODAY, _YESTERDAY)) for word in words.split()}

# How 03/04/2021 is read. English and Spanish go by region, and East Asia has no custom for this form.
_DAY_FIRST_LANGUAGES = """ar bg bs ca cs da de el es et fi fr he hi hr id is it lv ms nb nl nn no pl pt ro ru
    sk sl sr sv th tr uk vi"""
_DAY_FIRST_ENGLISH = "en-gb en-uk en-au en-nz en-ie en-in en-sg en-pk en-ng"
DAY_FIRST_DOMAINS = """ar at au be bg br ch cl cz de dk ee es fi fr gr hr id ie il in it lu mx nl no nz pl pt
    ro ru se si sk tr ua uk vn"""
# Hours from UTC of the countries whose evening is well into UTC's next day.
WESTERN_DOMAINS = {"ar": -3, "br": -3, "ca": -5, "cl": -4, "ec": -5, "mx": -6, "pe": -5, "us": -5, "uy": -3}
DAY_FIRST: dict[str, bool | None] = {
    **dict.fromkeys(f"{_DAY_FIRST_LANGUAGES} {_DAY_FIRST_ENGLISH}".split(), True),
    "en-us": False,
    "es-us": None,
}
