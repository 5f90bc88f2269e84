"""A page with one answer among paragraphs on other things."""

import asyncio

from crawler.config.settings import Picking
from crawler.models import open_models
from crawler.page import Page
from crawler.passages.picking import outline_of, pick_passages

QUESTION = "How long does sourdough bread need to rise?"
ANSWER = "Sourdough bread needs to rise for about twelve hours in a cool kitchen before it is baked."
OTHER = [
    "The harbour was dredged in spring, and larger ships now call there on their way up the coast.",
    "Chess openings are studied by memorising lines, though strong players say that ideas matter more.",
    "A glacier carves its valley slowly, leaving ridges of gravel that farmers later clear from fields.",
    "The orchestra tunes to the oboe, whose pitch is steady and easy to hear above the other instruments.",
]


def filler(paragraphs):
    return "\n\n".join(f"{OTHER[n % len(OTHER)]} See note {n}." for n in range(paragraphs))


def page(paragraphs=30, answer=ANSWER):
    return f"{filler(paragraphs)}\n\n## Kitchen\n\n{answer}\n\n## Elsewhere\n\n{filler(paragraphs // 2)}"


def with_models(work, choice="local", **options):
    """The result of `await work(models)`."""

    async def run():
        models = await open_models(choice, **options)
        try:
            return await work(models)
        finally:
            if models:
                await models.close()

    return asyncio.run(run())


def picking(text, question=QUESTION, *, page=None, best=None, rewrites=(), **options):
    """The work of picking from a text, for `with_models`. `page` holds the other fields of its `Page`."""

    async def work(models):
        settings = Picking(**options)
        outline = await outline_of(Page("", text=text, **page or {}), settings)
        return await pick_passages(question, outline, settings, models, best=best, rewrites=rewrites)

    return work


def pick(text, choice="none", question=QUESTION, *, scorer=None, rerank_model=None, **options):
    return with_models(picking(text, question, **options), choice, scorer=scorer, rerank_model=rerank_model)
