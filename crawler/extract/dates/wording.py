"""Telling from the words around a date whether it dates the page."""

import re
from typing import Literal

from policies.dates.evidence import Evidence, Role
from policies.dates.parsing import is_day_first, mentions
from policies.text.scripts import HAN, KANA

LINE_CHARS = 110  # more than this around a date is prose

_MODIFIED = """updated?|modified|modification|edited|revised|revision|reviewed|last change[sd]?
|aktualisiert|aktualisierung|geändert|änderung|bearbeitet|überarbeitet|stand
|mise? à jour|màj|modifiée?|actualisé|actualizad[oa]|actualización|modificad[oa]|modificación|editad[oa]
|atualizad[oa]|atualização|aggiornat[oa]|aggiornamento|modificat[oa]|modifica|bijgewerkt|gewijzigd
|aktualizacja|aktualizowano|aktualizováno|uppdaterad|opdateret|oppdatert|päivitetty|güncelleme|güncellendi
|diperbarui|cập nhật|обновлено|обновление|изменено|оновлено|تحديث|अपडेट"""
_PUBLISHED = """published|posted|publication|created|written|submitted|issued|filed
|veröffentlicht|veröffentlichung|publiziert|erstellt|geschrieben|verfasst|erschienen|gepostet|eingestellt
|(?:presse)?mitteilung|meldung|artikel vom|publiée?|postée?|créée?|écrit|mise? en ligne
|publicad[oa]|publicación|publicação|postado|escrito|cread[oa]|pubblicat[oa]|pubblicazione|scritto
|gepubliceerd|geplaatst|opublikowan[oy]|publikacji|dodano|publikováno|publicerad|publisert|udgivet|julkaistu
|yayınlanma|yayın tarihi|diterbitkan|đăng|опубликован[оа]?|публикации|опубліковано|نشر|प्रकाशित"""
_UNSPACED_MODIFIED = "更新|修改|修订|修訂|改訂|编辑于|수정|업데이트"
_UNSPACED_PUBLISHED = "公開|投稿|掲載|配信|作成|发布|發布|發佈|发表|發表|입력|등록|작성|게시|승인|발행"


def _label(spaced: str, unspaced: str) -> str:
    return rf"\b(?:{''.join(spaced.splitlines())})\b|{unspaced}"


_LABEL = re.compile(
    f"(?P<modified>{_label(_MODIFIED, _UNSPACED_MODIFIED)})"
    f"|(?P<published>{_label(_PUBLISHED, _UNSPACED_PUBLISHED)})"
)
_TRAILING_LABEL = re.compile(
    rf"[\d :()（）월화수목금토일月火水木金土日]{{0,12}}(?:に|에 )?(?:最終|最后|최종 ?|마지막으로 )?"
    rf"(?:(?P<modified>{_UNSPACED_MODIFIED})|(?P<published>{_UNSPACED_PUBLISHED}))"
)
# East Asian lines may put each label after its date. They then end in one.
_ENDS_IN_LABEL = re.compile(rf"(?:{_UNSPACED_MODIFIED}|{_UNSPACED_PUBLISHED})\D*$")
# Words just before a date that make it the date of something else.
_SOMETHING_ELSE = re.compile(
    r"(?:©|\b(?:copyright|retrieved|accessed|abgerufen|consulté|archived|expires?|deadline|until|till|due|born"
    r"|died|since|seit|bis|ab|termin|joined|registered|registriert|generated|built|today|heute|effective"
    r"|starts?|ends?|when|wann|version|v)\b)(?: (?:on|am|le|is|zum|dem|date))?\W*$"
)
_BYLINE = re.compile(
    r"(?:^|\W )(?:by|von|par|por|di|door|autor|author|date|datum|fecha|data|дата)\b|日期|时间|時間|기자"
)
_SENTENCE_GOES_ON = re.compile(r",? (?:[a-zà-ÿ]+,? ){3}")
_THIS_PAGE = re.compile(
    r"\b(?:this|diese[rs]?|cette?|est[ae]|quest[ao]|deze|эта) "
    r"(?:page|entry|post|article|story|doc|seite|beitrag|eintrag|artikel|p[aá]gina|entrada|art[ií]c|стра)"
)
# After a label: a year, or so many more Chinese or Japanese characters that the label only began a phrase.
_OTHER_SUBJECT = re.compile(rf"\d{{4}}|^[{KANA}{HAN}]{{5}}")
_AUXILIARY = re.compile(r"\b(?:was|were|been|is|are|be|wurden?|été|fue|foi)\b")
_RANGE_GOES_ON = re.compile(r" ?[~～]|[-–]\d\d?(?![\d:.])| (?:bis|to|until|au) \d")
_DATELINE_PLACE = re.compile(r"(?:[A-ZÄÖÜÉ][\w./-]+ ?){1,3}(?:, (?:den |le )?|\()")  # "Berlin, "
_DATELINE_END = re.compile(r"\)?\.? ?[–—] |\)? [-/(]")
_EDGE_LINES = 12

Cue = Role | Literal["byline"]


def cue(before: str, after: str) -> Cue | None:
    """What the rest of its line makes of a date.

    A label gives its role. A short line gives "byline" if it reads like one, else "either". Prose gives None.
    """
    opens_report = _DATELINE_PLACE.fullmatch(before) and _DATELINE_END.match(after)
    before = before.lower()
    if len(before) > LINE_CHARS or _SOMETHING_ELSE.search(before[-30:]) or _RANGE_GOES_ON.match(after):
        return None
    if _ENDS_IN_LABEL.search(after) and (label := _TRAILING_LABEL.match(after)):
        return _role(label)
    labels = list(_LABEL.finditer(before))
    label = labels[-1] if labels else None
    if label and _introduces(before[: label.start()], before[label.end() :], after):
        return _role(label)
    # German puts the verb last: "Diese Seite wurde am 3. März 2020 geändert."
    if _THIS_PAGE.search(before) and (label := _LABEL.search(after[:40])):
        return _role(label)
    if opens_report:
        return "either"
    if len(before) + len(after) > LINE_CHARS or _SENTENCE_GOES_ON.match(after):
        return None
    if _BYLINE.search(before) or _BYLINE.search(after.lower()):
        return "byline"
    return None if re.search(r"(?:[^\W\d]+ ){4}$", before) else "either"


def _role(label: re.Match[str]) -> Role:
    return "modified" if label["modified"] else "published"


def _introduces(lead: str, gap: str, after: str) -> bool:
    """Whether a word such as "updated" labels the date, and is not the verb of a sentence."""
    if len(gap) > 50 or _OTHER_SUBJECT.search(gap):
        return False
    return bool(_THIS_PAGE.search(lead)) or not (_AUXILIARY.search(lead) or _SENTENCE_GOES_ON.match(after))


def text_evidence(text: str, language: str = "") -> list[Evidence]:
    """The dates of a plain text: labelled ones at its head or foot, and one that stands alone at its head."""
    head = [line for line in text[:1500].splitlines() if line.strip()][:_EDGE_LINES]
    foot = [line for line in text[-400:].splitlines() if line.strip()][-3:]
    found: dict[Role, Evidence] = {}
    for number, raw in enumerate(head + foot):
        line = " ".join(raw.split())
        if line.startswith("```"):
            break
        for mention in mentions(line):
            kind = cue(line[: mention.start], line[mention.end :])
            value = mention.value(is_day_first(language))
            if kind == "published" or kind == "modified":
                found.setdefault(kind, Evidence(value, "label", kind))
            elif kind and number < len(head) and not line.startswith(("- ", "|", "#")):
                found.setdefault(
                    "either", Evidence(value, "byline" if kind == "byline" else "text", "either")
                )
    return list(found.values())
