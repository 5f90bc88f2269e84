"""Which language a text is in, and what each language needs for its words to be matched."""

import re
from collections import Counter
from typing import NamedTuple

from policies.text.scripts import HAN, HANGUL, KANA, THAI


class Language(NamedTuple):
    stemmer: str | None  # Snowball's name for it
    stop_words: frozenset[str]
    compounds: bool = False  # it writes several nouns as one word


def _language(stemmer: str | None, stop_words: str, *, compounds: bool = False) -> Language:
    return Language(stemmer, frozenset(stop_words.split()), compounds)


# English comes first because it wins ties.
LANGUAGES = {
    "en": _language(
        "english",
        """a about after again all also am an and any anything are aren as at be because been before being
        both but by can cannot could couldn d did didn do does doesn doing don during each either else
        ever for from had has have having he her here hers him his how i if in into is isn it its itself
        just ll m many may me might more most much must my myself no nor not of on once one only onto or
        other our ours own please re s shall she should so some someone something still such t than that
        the their theirs them then there these they this those though through to too until up upon us ve
        very via was wasn we were what whatever when whenever where whether which while who whom whose why
        will with within without won would you your""",
    ),
    "de": _language(
        "german",
        """aber als am an auch auf aus bei beim bin bis da damit dann das dass dem den der des die diese
        dieser dieses du durch ein eine einem einen einer eines er es für gibt hat hatte haben ich ihr
        ihre im in ist kann kein keine können man mein meine meinem meinen meiner mich mir mit muss nach
        nicht noch nur ob oder ohne sein seine sich sie sind so soll über um und unter viel viele vom von
        vor wann war waren warum was welche welchem welchen welcher welches wenn wer werden wie wir wird
        wo wurde wurden zu zum zur""",
        compounds=True,
    ),
    "fr": _language(
        "french",
        """à a ai au aux avec c ce ces cet cette combien comment d dans de des dois doit du elle en est et
        été était être faire faut il ils j je l la le les leur lors ma mais me mes mon n ne nous on ont ou
        où par pas peut plus pour pourquoi puis qu quand que quel quelle quelles quels qui quoi s sa sans
        se ses si son sont sur t un une vous y""",
    ),
    "es": _language(
        "spanish",
        """a al como cómo con cual cuál cuáles cuando cuándo cuánta cuántas cuánto cuántos de debo del
        donde dónde el en entre era es esta está este fue fueron ha hacer hago han hay la las le lo los
        más me mi mis no o para pero por puede puedo que qué quién quiénes se ser si sin sobre son su sus
        tiene un una y""",
    ),
    "it": _language(
        "italian",
        """a al alla che chi ci come con cosa da dal dei del dell della delle di dove e è ed essere fare
        gli ha hanno i il in l la le lo ma mi mio nei nel nella non o per perché più posso può qual quale
        quali quando quanti quanto questo se senza si sono su sul sulla un una uno""",
    ),
    "pt": _language(
        "portuguese",
        """a ao aos as com como da das de do dos e é em entre está este eu faço fazer foi há mais mas meu
        minha na não nas no nos o onde os ou para pela pelo pode por posso quais qual quando quantos que
        quem são se sem ser seu sobre sua tem um uma""",
    ),
    "nl": _language(
        "dutch",
        """aan als bij dat de deze die dit door een en er hebben heeft het hoe hoeveel ik in is je kan
        maar met mijn moet naar niet of om ook op over te uit van voor waar waarom wanneer was wat welke
        wie worden wordt zijn""",
        compounds=True,
    ),
    "sv": _language(
        "swedish",
        """är att av de den det du en ett för från har hur i inte jag kan man med men min när och om på
        ska som till vad var varför vem vilka vilken vilket""",
        compounds=True,
    ),
    "pl": _language(
        "polish",
        """a aby ale co czy czym dla dlaczego do gdzie i ile jak jaka jaki jakie jest kiedy kto która
        które który mogę można na nie o od oraz po przez są się to w z za że""",
    ),
    "ro": _language(
        "romanian",
        """a al ale au că când care cât câte câți ce cel cine cu cum de despre din după era este fi fost
        în la lui mai nu o pe pentru pot prin s să sau se și şi sunt un unde unei unui""",
    ),
    "tr": _language(
        "turkish",
        """ama bir bu çok da daha de en gibi hangi hangisi için ile kaç kadar kim kimdir mi mı ne neden
        nedir nerede neydi nasıl olan olarak sonra ve veya zaman""",
    ),
    "id": _language(
        "indonesian",
        """adalah akan apa apakah atau bagaimana berapa bisa dalam dan dari dengan di ini itu kapan ke
        mana mengapa pada saya siapa tidak untuk yang""",
    ),
    "vi": _language(
        None,
        """ai bao bị các cho có của đã đâu để đến đó được gì khi không là một nào này nhiêu như những ở ra
        sao tại thế trong từ và vào về với""",
    ),
    "ru": _language(
        "russian",
        """а без бы был была были было быть в во все где да для до его ее если есть же за и из или их к
        как какая какие каким каких какого какое какой каком когда кто ли мне можно мой на не но о об он
        она они от по почему при с сколько со так такое то у чем что чтобы это я""",
    ),
    "el": _language(
        "greek",
        """ένα από για δεν είναι η ήταν και με μια να ο οι ποια ποιο ποιος ποιον πόσα πόσες πόσοι πότε που
        πού πώς σε στα στη στην στο στον τα τη την της τι τις το τον του τους των""",
    ),
    "ar": _language(
        "arabic",
        "أن أو أي أين إلى التي الذي تم على عن في كان كانت كم كيف لا لماذا ما ماذا متى مع من هذا هذه هل هو هي",
    ),
    "hi": _language(
        "hindi",
        """इस एक और कब कहाँ का कि किया किस किसने कितनी कितने की के कैसे को कौन क्या क्यों गया था थी थे ने
        पर में यह लिए से है हैं""",
    ),
    "zh": _language(
        None,
        """为什么 什么 怎么样 怎么 怎样 如何 哪些 哪个 哪里 多少 可以 是否 一个 我们
        的 了 是 吗 呢 在 和 我 谁 哪""",
    ),
    "ja": _language(None, ""),  # its grammar is in hiragana, which matching leaves out
    "ko": _language(None, "무엇인가요 무엇입니까 무엇 어떻게 어디 언제 하나요 인가요 합니까 하려면"),
    "th": _language(None, "อะไร อย่างไร เมื่อใด เท่าใด ที่ไหน ใคร ของ ที่ และ เป็น คือ การ ได้ ใน"),
}

_SCRIPTS = {
    "ru": re.compile("[\u0400-\u04ff]"),
    "el": re.compile("[\u0370-\u03ff]"),
    "ar": re.compile("[\u0600-\u06ff]"),
    "hi": re.compile("[\u0900-\u097f]"),
    "th": re.compile(f"[{THAI}]"),
    "ko": re.compile(f"[{HANGUL}]"),
    "zh": re.compile(f"[{KANA}{HAN}]"),
}
_KANA = re.compile(f"[{KANA}]")
_LATIN_WORD = re.compile("[a-z\u00df-\u024f\u1e00-\u1eff]+")
_SAMPLE_CHARS = 400


def language_of(text: str) -> str:
    """A two-letter code, told by script and then by stop words. Bare keywords in Latin letters are "en"."""
    sample = _sample(text).lower()
    words = Counter(_LATIN_WORD.findall(sample))
    if not sample.isascii():
        letters, code = max((len(script.findall(sample)), code) for code, script in _SCRIPTS.items())
        if letters * 2 > words.total():  # technical writing in any script is full of Latin names
            return "ja" if code == "zh" and _KANA.search(sample) else code
    votes = {
        code: sum(words[word] for word in words.keys() & it.stop_words) for code, it in LANGUAGES.items()
    }
    if sample.isascii():  # one short word, as in "MIT licence" or "de facto", proves nothing
        votes["en"] = max(votes["en"], 1)
    return max(votes, key=votes.__getitem__)


def _sample(text: str) -> str:
    """A few slices from across a long text, since any one of them may be code or a table."""
    if len(text) <= 4 * _SAMPLE_CHARS:
        return text
    return " ".join(text[start : start + _SAMPLE_CHARS] for start in range(0, len(text), len(text) // 4 + 1))
