"""The words with which sites name their actions. Case, accents and spacing do not matter."""

LOG_OUT = """
log out, log off, sign out, sign off, log me out, sign me out, end session, abmelden, ausloggen,
abmeldung, déconnexion, se déconnecter, déconnecter, me déconnecter, cerrar sesión, cierra sesión,
finalizar sesión, salir, desconectar, desconectarse, tanca la sessió, sair, terminar sessão,
encerrar sessão, esci, disconnetti, disconnettiti, uitloggen, afmelden, logga ut, logg ut, log ud,
log af, kirjaudu ulos, wyloguj, wyloguj się, odhlásit, odhlásit se, odhlásiť, odhlásiť sa, odjava,
kijelentkezés, kilépés, deconectare, ieșire, çıkış, çıkış yap, oturumu kapat, αποσύνδεση, έξοδος, выйти,
выход, выйти из системы, вийти, вихід, изход, одјава, تسجيل الخروج, تسجيل خروج, خروج, התנתק, התנתקות,
יציאה, लॉग आउट, साइन आउट, লগ আউট, ออกจากระบบ, đăng xuất, keluar, log keluar, ログアウト, サインアウト,
로그아웃, 退出, 退出登录, 登出, 注销, 註銷
"""

LOG_IN = """
log in, log on, sign in, sign on, anmelden, einloggen, anmeldung, connexion, se connecter,
iniciar sesión, acceder, entrar, iniciar sessão, accedi, inloggen, aanmelden, logga in, logg inn,
log ind, kirjaudu, kirjaudu sisään, zaloguj, zaloguj się, přihlásit, přihlásit se, prijava,
bejelentkezés, autentificare, giriş, giriş yap, oturum aç, σύνδεση, войти, вход, увійти, تسجيل الدخول,
ورود, התחבר, כניסה, लॉग इन, เข้าสู่ระบบ, đăng nhập, masuk, ログイン, サインイン, 로그인, 登录, 登入
"""

# Phrases that are hardly ever the subject of a page.
COMMANDS = """
add to cart, add to basket, add to bag, add to wishlist, add to compare, add to favorites,
add to favourites, remove from cart, remove from basket, remove from wishlist, empty cart, clear cart,
cart add, cart remove, cart clear, basket add, wishlist add, mark as read, mark read, mark all read,
mark all as read, mark patrolled, mark as patrolled, move to trash, in den warenkorb,
zum warenkorb hinzufügen, in den einkaufswagen, auf den merkzettel, ajouter au panier,
añadir al carrito, agregar al carrito, añadir a la cesta, adicionar ao carrinho, aggiungi al carrello,
in winkelwagen, in winkelmand, toevoegen aan winkelwagen, lägg i varukorg, lägg i varukorgen,
legg i handlekurv, læg i kurv, lisää ostoskoriin, dodaj do koszyka, do koszyka, přidat do košíku,
do košíku, kosárba, adaugă în coș, sepete ekle, προσθήκη στο καλάθι, в корзину, добавить в корзину,
додати в кошик, до кошика, أضف إلى السلة, إضافة إلى السلة, افزودن به سبد خرید, הוסף לסל, הוספה לסל,
कार्ट में जोड़ें, หยิบใส่ตะกร้า, thêm vào giỏ, thêm vào giỏ hàng, tambah ke keranjang, カートに入れる,
カートに追加, 장바구니 담기, 장바구니에 담기, 加入购物车, 加入購物車
"""

# Verbs that a manual or an article may well have as its title.
VERBS = """
delete, del, remove, destroy, erase, trash, untrash, purge, rollback, revert, undo, undelete, restore,
unwatch, subscribe, unsubscribe, unfollow, unlike, dislike, vote, upvote, downvote, unvote, approve,
unapprove, reject, ban, unban, unblock, cancel, revoke, activate, deactivate, unpublish, toggle,
dismiss, disconnect, löschen, loeschen, entfernen, zurücksetzen, rückgängig, abbestellen, abonnieren,
stornieren, kündigen, supprimer, effacer, retirer, annuler, révoquer, se désabonner, désabonner,
se désinscrire, voter, eliminar, borrar, quitar, cancelar, deshacer, revertir, darse de baja, votar,
excluir, apagar, remover, desfazer, elimina, cancella, rimuovi, annulla, disiscriviti, verwijderen,
verwijder, annuleren, uitschrijven, ta bort, radera, slett, slet, poista, usuń, anuluj, smazat,
odstranit, törlés, șterge, sil, kaldır, iptal, διαγραφή, удалить, отменить, откатить, отписаться,
видалити, скасувати, حذف, إزالة, إلغاء, מחק, מחיקה, हटाएं, ลบ, xóa, hapus, 削除, 削除する, 取り消し,
配信停止, 退会, 삭제, 취소, 删除, 刪除, 移除, 取消, 撤销, 回退, 退订
"""

# Verbs that are as often nouns, or the names of pages that only show something.
VAGUE_VERBS = """
add, accept, decline, confirm, watch, follow, like, favorite, favourite, fave, star, unstar, flag, hide,
unhide, block, lock, unlock, pin, unpin, mute, unmute, close, reopen, resolve, publish, enable, disable,
reset, clear, flush, empty, join, leave, exit, quit, kill, stop, restart, reboot, shutdown, uninstall,
spam, duplicate, clone, resend, send, save, set, mark, move, buy, buy now, order now, pay, switch,
impersonate, optout
"""

# What may stand beside an action's name without changing it: "Special:UserLogout", "Delete this post".
FILLERS = """
a all account ajax action comment customer do entry item it me member message my now order page
permanently post product session special the this topic thread user users wp your
"""

# Folders and hosts that hold writing about things.
EDITORIAL = """
doc docs documentation manual manuals man reference ref guide guides handbook tutorial tutorials howto
help hc support kb faq faqs wiki blog blogs news article articles tag tags category glossary questions
learn commands library hilfe aide ayuda ajuda aiuto artikel
"""

# The values of `action=` and its like that only show something.
READING = """
view show display read list index browse search find print printable history info raw render get
download export feed rss atom detail details page article post topic thread category tag archive recent
home main default query opensearch parse help about profile viewtopic viewforum viewthread showthread
sitemap
"""
