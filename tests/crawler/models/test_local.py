import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from ctranslate2.specs.common_spec import EmbeddingsSpec
from safetensors.numpy import save_file

from crawler.events import ignore
from crawler.models.local import conversion, encoder
from crawler.models.local.backend import EMBEDDING_MODEL, RERANK_MODEL
from crawler.models.local.cache import converted
from crawler.models.memo import Memo
from policies.errors import ModelError
from tests.crawler.passages.samples import ANSWER, OTHER, QUESTION, with_models

SMALL_BERT = "cross-encoder/ms-marco-MiniLM-L6-v2"
OPEN_AND_COUNT_DOWNLOADS = """
import asyncio, sys
from crawler.models import open_models
events = []
asyncio.run(open_models("local", embedding_model=sys.argv[1], on_event=events.append))
print(bool(events) and events[-1].done_bytes == events[-1].total_bytes)
"""


def start(tmp_path, model=SMALL_BERT, **environment):
    environment |= {"FORAGE_CACHE": str(tmp_path / "forage"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    return subprocess.Popen(
        [sys.executable, "-c", OPEN_AND_COUNT_DOWNLOADS, model],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_two_processes_download_once_and_then_need_no_network(tmp_path, site):
    together = [start(tmp_path), start(tmp_path)]
    assert sorted(process.communicate()[0].strip() for process in together) == ["False", "True"]
    assert start(tmp_path, HF_ENDPOINT=site.url).communicate() == ("False\n", "")
    assert site.log == []


def test_a_failed_download_names_the_model_and_leaves_no_half_of_it(tmp_path, site):
    error = start(tmp_path, HF_ENDPOINT=site.url).communicate()[1]
    assert f"ModelError: The model {SMALL_BERT} could not be loaded: the download failed" in error
    assert list(tmp_path.glob("forage/**/model.bin")) == []


@pytest.mark.parametrize(
    ("model", "revision"),
    [(RERANK_MODEL, "1427fd652930"), (EMBEDDING_MODEL, "d6cffd338414"), (f"{SMALL_BERT}@v2", "v2")],
)
def test_a_download_asks_for_the_pinned_or_named_revision(tmp_path, site, model, revision):
    start(tmp_path, model, HF_ENDPOINT=site.url).communicate()
    assert any(f"/{revision}" in path for path in site.fetched)


def test_models_converted_by_the_first_release_are_found(tmp_path, monkeypatch):
    folder = tmp_path / "models" / "mmarco-mMiniLMv2-L12-H384-v1-efd67b8039"
    folder.mkdir(parents=True)
    monkeypatch.setenv("FORAGE_CACHE", str(tmp_path))
    assert converted(RERANK_MODEL, ignore) == folder


def test_conversion_gives_the_scores_of_the_models_own_card():
    texts = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    logits = encoder.Encoder(converted(SMALL_BERT, ignore)).logits("How many people live in Berlin?", texts)
    assert logits == pytest.approx([8.607, -4.320], abs=0.3)


def test_a_folder_can_be_named(tmp_path, monkeypatch):
    from huggingface_hub import snapshot_download

    folder = snapshot_download(
        SMALL_BERT, allow_patterns=["config.json", "model.safetensors", "tokenizer.json"]
    )
    monkeypatch.setenv("FORAGE_CACHE", str(tmp_path))
    good, bad = with_models(lambda models: models.rerank(QUESTION, [ANSWER, OTHER[0]]), rerank_model=folder)
    assert good > 0.8 > 0.2 > bad


def test_a_model_that_cannot_serve_is_refused_with_the_reason(tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="no reranker"):
        with_models(None, rerank_model=EMBEDDING_MODEL)
    monkeypatch.setenv("FORAGE_CACHE", str(tmp_path / "cache"))
    with pytest.raises(ModelError, match="neither a folder nor a name"):
        with_models(None, rerank_model=str(tmp_path / "missing"))
    with pytest.raises(ModelError, match=r"model\.safetensors"):
        with_models(None, rerank_model=str(tmp_path))
    (tmp_path / "model.safetensors").touch()
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(ModelError, match="only BERT and XLM-R"):
        with_models(None, rerank_model=str(tmp_path))


def test_the_default_is_the_embedder_alone():
    async def work(models):
        return models.has_reranker, await models.token_similarity("water", ["", "Music", "Wasser", "water"])

    has_reranker, (empty, unrelated, translated, same) = with_models(work)
    assert not has_reranker
    assert empty == 0 <= unrelated < translated < same <= 1


def test_quantising_the_vocabulary_in_blocks_gives_what_the_library_would():
    rows = np.random.default_rng(1).normal(size=(10_000, 8)).astype(np.float32)
    rows[3] = 0
    with tempfile.TemporaryDirectory() as folder:
        save_file({"words.weight": rows}, file := Path(folder, "model.safetensors"))
        values, scales = conversion._Weights(file).quantised("words")
    spec = EmbeddingsSpec()
    spec.weight = rows
    spec.validate()
    spec.optimize("int8")
    assert (values == spec.weight.numpy()).all()
    assert (scales == spec.weight_scale.numpy()).all()


def test_scores_keep_the_order_of_any_texts():
    texts = [OTHER[0], "", "word " * 5000, ANSWER, "\ud800 </s> \0", ANSWER]

    async def work(models):
        return await models.rerank(QUESTION, texts), await models.similarity(QUESTION, texts)

    for scores in with_models(work, rerank_model=RERANK_MODEL):
        assert scores[3] == scores[5] == max(scores) <= 1
        assert scores[1] == 0


def test_late_chunking_lets_a_chunk_see_its_neighbours():
    texts = ["Sourdough is a kind of bread.", "It takes twelve hours."]

    async def work(models):
        return [await models.similarity(QUESTION, texts, way) for way in ("naive", "late", "none")]

    naive, late, whole = with_models(work)
    assert late[1] > naive[1]
    assert whole[0] == whole[1]


def test_a_memo_computes_once_is_bounded_and_forgets_failures():
    asked = []

    async def lengths(items):
        asked.append(items)
        await asyncio.sleep(0)
        if len(asked) == 1:
            raise ModelError("once")
        return [len(item) for item in items]

    async def work():
        memo = Memo(capacity=2)
        with pytest.raises(ModelError):
            await memo.get("q", ["a"], lengths)
        together = memo.get("q", ["a", "bb", "a"], lengths), memo.get("q", ["bb"], lengths)
        assert await asyncio.gather(*together) == [[1, 2, 1], [2]]
        await memo.get("other", ["bb"], lengths)
        await memo.get("q", ["a"], lengths)

    asyncio.run(work())
    assert asked == [["a"], ["a", "bb"], ["bb"], ["a"]]
