"""Whether each docweb question's answer is still in the text after its gold pages are read."""

import argparse
import sys

from bench.labels import answers, questions
from bench.webs import Place
from crawler.extract.documents import read_document


def survives(place: Place, answer: str) -> bool:
    reply = place.reply()
    return answers(read_document(reply.body, place.url(), reply.headers).text, answer)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    asked = questions("docweb")
    sampled = everywhere = 0
    for question in asked:
        lost = [place for place in question.gold if not survives(place, question.answers[0])]
        sampled += question.gold[0] not in lost
        everywhere += not lost
        for place in lost:
            print(f"{question.id}: lost on {place.site} {place.path}", file=sys.stderr)
    print(
        f"Of {len(asked)} answers, {sampled} survive on the sampled page and {everywhere} on every gold page."
    )


if __name__ == "__main__":
    main()
