"""The words by which a link's label or path tells what type of page it leads to.

These only set a crawl's first expectations. What it then finds on a site outweighs them.
"""

# A list of a whole site's pages.
INDEXES = """
index, indices, general index, genindex, site index, symbol index, sitemap, site map, contents,
table of contents, toc, a z, a to z, archive, archives, back issues, past issues, directory, catalog,
catalogue, documentation, docs, reference, api reference, quick reference, browse, blog, news, posts,
articles, all pages, allpages, tree, inhalt, inhaltsverzeichnis, übersicht, archiv, verzeichnis,
aktuelles, sommaire, table des matières, plan du site, actualités, índice, indice, contenido, contenidos,
mapa del sitio, archivo, archivos, noticias, novedades, arquivo, arquivos, notícias, archivio, notizie,
inhoud, archief, nieuws, arkiv, archiwum, spis treści, архив, содержание, оглавление, карта сайта,
новости, 归档, 歸檔, 目录, 目錄, 索引, 目次, 一覧, アーカイブ, サイトマップ, 목차, 색인, 사이트맵
"""

# How the label of such a list may begin: "All recipes", "List of stations".
INDEX_OPENINGS = """
all, see all, view all, show all, browse, list of, index of, a z, alphabetical, complete list, view more,
alle, tous les, toutes les, todos los, todas las, todos os, todas as, tutti, tutte, все
"""

# Folders whose pages each list the articles on one subject.
SECTIONS = """
category, categories, tag, tags, topics, section, sections, forum, forums, board, boards, viewforum,
forumdisplay, collection, collections, series, label, taxonomy, kategorie, themen, thema, categoria,
categorias, categorie, rubrique, etiqueta
"""

NEXT = """
next, next page, older, older posts, older entries, older articles, load more, more results, weiter,
nächste, nächste seite, ältere beiträge, suivant, suivante, page suivante, siguiente, página siguiente,
próxima, próximo, seguinte, successivo, successiva, avanti, volgende, nästa, następna, dalej, další,
далее, следующая, вперёд, 下一页, 下一頁, 次へ, 次のページ, 다음
"""

# Labels that say nothing about the subject of their target.
EMPTY = """
prev, previous, previous page, previous post, next post, newer, newer posts, first, last, up, top, back,
home, here, click here, link, more, read more, continue reading, learn more, details, permalink,
download, view, zurück, mehr, weiterlesen, précédent, lire la suite, anterior, leer más, más, leia mais,
leggi tutto, lees meer, назад, подробнее, 上一页, 更多, 阅读全文, 続きを読む, 이전
"""

# Pages about the site and its users, and not about its subject.
HOUSEKEEPING = """
login, log in, sign in, signin, sign up, signup, register, create account, privacy, privacy policy,
terms, terms of use, terms of service, terms and conditions, cookies, cookie policy, legal, imprint,
disclaimer, disclaimers, copyright, license, contact, contact us, search, donate, user, users, member,
members, memberlist, profile, author, rss, atom, feed, impressum, datenschutz, kontakt,
all rights reserved, mentions légales, aviso legal, privacidad, contacto
"""

# What a repository browser or a wiki offers for each page, when both the label and the path say so.
TOOLS = "log, commit, commits, diff, blame, patch, history, revisions, stats, plain, raw"
