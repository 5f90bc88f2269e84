"""Whether each docweb question's answer is still in the text after its gold pages are read.

python -m bench.survival
"""

import sys

from bench.corpus import PARTS, Place, answers, questions
from crawler.extract.documents import read_document


def survives(place: Place, answer: str) -> bool:
    reply = place.reply()
    return answers(read_document(reply.body, place.url(), reply.headers).text, answer)


def main() -> None:
    print("| Questions | Answer survives on the sampled page | On every gold page |\n|---|--:|--:|")
    for part in PARTS:
        asked = questions(part)
        sampled = everywhere = 0
        for question in asked:
            lost = [place for place in question.gold if not survives(place, question.answer)]
            sampled += question.gold[0] not in lost
            everywhere += not lost
            for place in lost:
                print(f"{question.id}: lost on {place.site} {place.path}", file=sys.stderr)
        print(f"| {part} | {sampled} of {len(asked)} | {everywhere} of {len(asked)} |")


if __name__ == "__main__":
    main()
