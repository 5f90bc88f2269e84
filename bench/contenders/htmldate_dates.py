"""htmldate on pages given as JSON on stdin. Prints, for each mode, the dates and the CPU seconds."""

import base64
import json
import sys
import time

from htmldate import find_date


def main() -> None:
    pages = [(base64.b64decode(page["html"]), page["url"]) for page in json.load(sys.stdin)]
    results = {}
    for mode, extensive in (("extensive", True), ("fast", False)):
        find_date(pages[0][0], extensive_search=extensive)
        started = time.process_time()
        dates = [
            find_date(body, url=url, original_date=True, extensive_search=extensive) for body, url in pages
        ]
        results[mode] = {"dates": dates, "seconds": time.process_time() - started}
    print(json.dumps(results))


if __name__ == "__main__":
    main()
