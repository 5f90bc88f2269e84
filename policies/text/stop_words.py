"""The words of a question that say nothing about its subject, by language.

The lists are short on purpose. General ones hold words such as "system" and "new", which people ask about.
Japanese has none, because its grammar is in hiragana, which matching leaves out.
"""

STOP_WORDS = {
    "en": """
        a about after again all also am an and any anything are aren as at be because been before being
        both but by can cannot could couldn d did didn do does doesn doing don during each either else
        ever for from had has have having he her here hers him his how i if in into is isn it its itself
        just ll m many may me might more most much must my myself no nor not of on once one only onto or
        other our ours own please re s shall she should so some someone something still such t than that
        the their theirs them then there these they this those though through to too until up upon us ve
        very via was wasn we were what whatever when whenever where whether which while who whom whose
        why will with within without won would you your""",
    "de": """
        aber als am an auch auf aus bei beim bin bis da damit dann das dass dem den der des die diese
        dieser dieses du durch ein eine einem einen einer eines er es für gibt hat hatte haben ich ihr
        ihre im in ist kann kein keine können man mein meine meinem meinen meiner mich mir mit muss nach
        nicht noch nur ob oder ohne sein seine sich sie sind so soll über um und unter viel viele vom
        von vor wann war waren warum was welche welchem welchen welcher welches wenn wer werden wie wir
        wird wo wurde wurden zu zum zur""",
    "fr": """
        à a ai au aux avec c ce ces cet cette combien comment d dans de des dois doit du elle en est et
        été était être faire faut il ils j je l la le les leur lors ma mais me mes mon n ne nous on ont
        ou où par pas peut plus pour pourquoi puis qu quand que quel quelle quelles quels qui quoi s sa
        sans se ses si son sont sur t un une vous y""",
    "es": """
        a al como cómo con cual cuál cuáles cuando cuándo cuánta cuántas cuánto cuántos de debo del
        donde dónde el en entre era es esta está este fue fueron ha hacer hago han hay la las le lo los
        más me mi mis no o para pero por puede puedo que qué quién quiénes se ser si sin sobre son su
        sus tiene un una y""",
    "it": """
        a al alla che chi ci come con cosa da dal dei del dell della delle di dove e è ed essere fare
        gli ha hanno i il in l la le lo ma mi mio nei nel nella non o per perché più posso può qual
        quale quali quando quanti quanto questo se senza si sono su sul sulla un una uno""",
    "pt": """
        a ao aos as com como da das de do dos e é em entre está este eu faço fazer foi há mais mas meu
        minha na não nas no nos o onde os ou para pela pelo pode por posso quais qual quando quantos que
        quem são se sem ser seu sobre sua tem um uma""",
    "nl": """
        aan als bij dat de deze die dit door een en er hebben heeft het hoe hoeveel ik in is je kan maar
        met mijn moet naar niet of om ook op over te uit van voor waar waarom wanneer was wat welke wie
        worden wordt zijn""",
    "sv": """
        är att av de den det du en ett för från har hur i inte jag kan man med men min när och om på ska
        som till vad var varför vem vilka vilken vilket""",
    "pl": """
        a aby ale co czy czym dla dlaczego do gdzie i ile jak jaka jaki jakie jest kiedy kto która które
        który mogę można na nie o od oraz po przez są się to w z za że""",
    "ro": """
        a al ale au că când care cât câte câți ce cel cine cu cum de despre din după era este fi fost în
        la lui mai nu o pe pentru pot prin s să sau se și şi sunt un unde unei unui""",
    "tr": """
        ama bir bu çok da daha de en gibi hangi hangisi için ile kaç kadar kim kimdir mi mı ne neden
        nedir nerede neydi nasıl olan olarak sonra ve veya zaman""",
    "id": """
        adalah akan apa apakah atau bagaimana berapa bisa dalam dan dari dengan di ini itu kapan ke mana
        mengapa pada saya siapa tidak untuk yang""",
    "vi": """
        ai bao bị các cho có của đã đâu để đến đó được gì khi không là một nào này nhiêu như những ở ra
        sao tại thế trong từ và vào về với""",
    "ru": """
        а без бы был была были было быть в во все где да для до его ее если есть же за и из или их к как
        какая какие каким каких какого какое какой каком когда кто ли мне можно мой на не но о об он она
        они от по почему при с сколько со так такое то у чем что чтобы это я""",
    "el": """
        ένα από για δεν είναι η ήταν και με μια να ο οι ποια ποιο ποιος ποιον πόσα πόσες πόσοι πότε που
        πού πώς σε στα στη στην στο στον τα τη την της τι τις το τον του τους των""",
    "ar": """
        أن أو أي أين إلى التي الذي تم على عن في كان كانت كم كيف لا لماذا ما ماذا متى مع من هذا هذه هل هو
        هي""",
    "hi": """
        इस एक और कब कहाँ का कि किया किस किसने कितनी कितने की के कैसे को कौन क्या क्यों गया था थी थे ने
        पर में यह लिए से है हैं""",
    "zh": """
        为什么 什么 怎么样 怎么 怎样 如何 哪些 哪个 哪里 多少 可以 是否 一个 我们 的 了
        是 吗 呢 在 和 我 谁 哪""",
    "ko": "무엇인가요 무엇입니까 무엇 어떻게 어디 언제 하나요 인가요 합니까 하려면",
    "th": "อะไร อย่างไร เมื่อใด เท่าใด ที่ไหน ใคร ของ ที่ และ เป็น คือ การ ได้ ใน",
    "uk": """
        а або але без був була були було бути в від все де для до є з за і із коли котрий ми мені можна
        на не ні по про скільки та так таке те ти тому у хто це цей чи чим чому що щоб я як яка яке який
        які якщо""",
    "bg": """
        а в във да до е за защо и или как каква какво какви какъв кога кое кой колко който коя къде ли
        може мога на не от по с са се си със това че ще""",
    "cs": """
        a aby ale bude by byl byla bylo co do i jak jaká jaké jaký je jsem jsou k kde kdo kdy když kolik
        která které který mám mohu na nebo o od po pro proč při s se si to u v ve z za že""",
    "sk": """
        a aby aj ako aká aké aký ale alebo bol bola čo do je k kde kedy koľko kto ktorá ktoré ktorý
        môžem na o od po pre prečo pri s sa si sú to v vo z za že""",
    "hr": """
        a ali bi da do gdje i ili iz je kada kako koja koje koji koliko li mogu na ne o od po s sa se su
        što tko to u za zašto""",
    "da": """
        af at de den der det du eller en er et for fra har hvad hvem hvilke hvilken hvilket hvor hvordan
        hvorfor hvornår i ikke jeg kan man med men min og om på sig skal som til var""",
    "no": """
        å av at de den det du eller en er et for fra har hva hvem hvilke hvilken hvilket hvor hvordan
        hvorfor i ikke jeg kan man med men min når og om på seg skal som til var""",
    "fi": """
        ei entä että ja jos joka kanssa kuin kuinka kuka kun mihin mikä miksi milloin millä minun minä
        missä mistä miten mitkä mitä montako mutta myös oli olla on onko ovat paljonko se sen tai tämä
        voi voiko voin""",
    "hu": """
        a az de egy és ez hány hogy hogyan hol is kell ki lehet meg melyik mennyi mennyibe mi miért
        mikor milyen mit nem vagy van vannak volt""",
    "ca": """
        a al als amb com de del dels el els en és hi i la les on per perquè puc quan quant quants què
        que qui quin quina són un una""",
    "he": """
        או איזה איך איפה אילו אם אני את גם האם הוא היא היה זה זו יש כי כיצד כל כמה לא למה מה מי מתי על
        עם של""",
    "fa": """
        از است این آن آیا با برای به تا چرا چطور چقدر چگونه چند چه چیست در را شده کجا کدام که کی می هست
        و یا یک""",
}
