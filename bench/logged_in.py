"""Crawl liveweb's wiki as its administrator and its blog as a user, and check that neither is changed.

    python -m bench.logged_in --liveweb ../shared/liveweb --forage venv/bin/forage

liveweb must be built and served. The cookies come from the sites' own PHP, and their databases are
compared before and after. The exit status is 1 if a check fails.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from collections import Counter
from pathlib import Path

BUILT = Path(os.environ.get("LIVEWEB_DIR", "~/.cache/liveweb")).expanduser()
HOSTS = {"wiki": "127.2.1.1", "blog": "127.2.3.1"}
LOGGED_IN = {"wiki": "pt-logout", "blog": "wp-admin-bar-logout"}  # in a page only while the login holds
# Each script prints the user's cookie, or a checksum of each table that holds content.
PHP = {
    ("wiki", "cookie"): """
        $u = User::newFromName('Admin'); $p = $wgCookiePrefix;
        echo "{$p}UserID={$u->getId()}; {$p}UserName=Admin; {$p}Token={$u->getToken()}";""",
    ("wiki", "content"): """
        foreach (['revision', 'archive', 'logging', 'watchlist', 'ipblocks', 'page_restrictions',
            'recentchanges', 'user_properties', 'user_groups'] as $table) echo $table, ' ',
            md5(json_encode(iterator_to_array(wfGetDB(DB_PRIMARY)->select($table, '*')))), "\\n";""",
    ("blog", "cookie"): "echo LOGGED_IN_COOKIE, '=', wp_generate_auth_cookie(1, time() + 3600, 'logged_in');",
    ("blog", "content"): """
        foreach (['posts', 'postmeta', 'comments', 'terms', 'users'] as $table)
            echo $table, ' ', md5(json_encode($wpdb->get_results("SELECT * FROM wp_$table"))), "\\n";""",
}


def php(site: str, what: str, args: argparse.Namespace) -> str:
    """Run one of the scripts inside the site's software, and return what it prints."""
    script = " ".join(PHP[site, what].split())
    settings = args.liveweb.resolve() / "parts/mediawiki-settings.php"
    env = os.environ | {"LIVEWEB_DIR": str(BUILT), "MW_CONFIG_FILE": str(settings)}
    if site == "wiki":
        command = ["php", "/usr/share/mediawiki/maintenance/eval.php"]
    else:
        command, host = ["php"], f"{HOSTS[site]}:{args.port}"
        script = f"<?php $_SERVER['HTTP_HOST'] = '{host}'; require '{BUILT}/blog/site/wp-load.php'; {script}"
    return subprocess.check_output(command, input=script, env=env, text=True).strip()


def is_logged_in(site: str, url: str, cookie: str) -> bool:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, headers={"Cookie": cookie})) as response:
        return LOGGED_IN[site] in response.read().decode()


def check(site: str, args: argparse.Namespace, folder: str) -> bool:
    lines = (args.liveweb / "questions.jsonl").read_text().splitlines()
    asked = next(each for each in map(json.loads, lines) if each["site"] == site)
    url, cookie = f"http://{HOSTS[site]}:{args.port}/", php(site, "cookie", args)
    if not is_logged_in(site, url, cookie):
        sys.exit(f"the {site} does not accept the cookie")
    before = php(site, "content", args)

    def forage(*arguments: str) -> str:
        env = os.environ | {"FORAGE_HEADERS": f"{HOSTS[site]}=Cookie: {cookie}", "PYTHONPATH": ""}
        return subprocess.check_output([args.forage, *arguments], env=env, cwd=folder, text=True)

    db, budget = f"{site}.db", ["--max-pages", str(args.pages), "--delay", "0", "--models", args.models]
    forage("crawl", asked["question"], url, "--db", db, "--same-host", "--quiet", *budget)
    passages = [json.loads(line)["text"] for line in forage("export", db, "--format", "jsonl").splitlines()]
    known = [json.loads(line) for line in forage("urls", db, "--format", "jsonl").splitlines()]
    acting = Counter(each["reason"] for each in known if "a link that acts" in (each["reason"] or ""))
    results = {
        "answer saved": any(asked["answer"] in text for text in passages),
        "content unchanged": php(site, "content", args) == before,
        "still logged in": is_logged_in(site, url, cookie),
    }
    pages = json.loads(forage("status", db, "--json"))["pages"]
    print(f"{site}: {pages} pages;", ", ".join(f"{name}: {ok}" for name, ok in results.items()))
    for reason, count in acting.most_common():
        print(f"{count:7}  {reason}")
    return all(results.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--liveweb", type=Path, default=Path("../shared/liveweb"))
    parser.add_argument("--port", type=int, default=9000)
    parser.add_argument("--forage", default="forage", help="the command, as a wheel installed it")
    parser.add_argument("--pages", type=int, default=300)
    parser.add_argument("--models", default="auto")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        passed = [check(site, args, folder) for site in HOSTS]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
