"""The manual's recipes in the real frameworks, which only `make test-recipes` installs."""

import re
from pathlib import Path

import pytest

WORDS = "refund", "card", "bank", "weather"
PASSAGES = ["refund", "refund, refund", "refund card", "weather"]
VARIED = ["refund", "refund card"]


def embed(text):
    """Counts of words, with a shade of length so that no two tie."""
    return [*(float(text.count(word)) for word in WORDS), len(text) ** 2 / 1e4]


def recipe(framework):
    pytest.importorskip(framework)
    page = (Path(__file__).parents[1] / "docs/retrieval.md").read_text("utf-8")
    (code,) = (x for x in re.findall(r"```py\n(.*?)```", page, re.DOTALL) if framework in x)
    assert sum(map(bool, code.splitlines())) <= 10
    exec(code, names := {"__name__": __name__})
    return names


def test_langchain():
    diverse_retriever = recipe("langchain_core")["diverse_retriever"]
    from langchain_core.embeddings import Embeddings
    from langchain_core.vectorstores import InMemoryVectorStore

    class Words(Embeddings):
        def embed_documents(self, texts):
            return list(map(embed, texts))

        def embed_query(self, text):
            return embed(text)

    store = InMemoryVectorStore(Words())
    assert diverse_retriever(store).invoke("refund") == []
    store.add_texts(PASSAGES)
    assert [hit.page_content for hit in store.similarity_search("refund", k=2)] == PASSAGES[:2]
    assert [hit.page_content for hit in diverse_retriever(store, k=2).invoke("refund")] == VARIED


def test_llama_index():
    diverse = recipe("llama_index")["Diverse"]
    from llama_index.core import Settings, VectorStoreIndex
    from llama_index.core.embeddings import MockEmbedding
    from llama_index.core.llms import MockLLM
    from llama_index.core.schema import TextNode

    class Words(MockEmbedding):
        def _get_text_embedding(self, text):
            return embed(text)

        _get_query_embedding = _get_text_embedding

    Settings.embed_model, Settings.llm, Settings.tokenizer = Words(5), MockLLM(), str.split
    index = VectorStoreIndex([TextNode(text=text) for text in PASSAGES])
    engine = index.as_query_engine(similarity_top_k=50, node_postprocessors=[diverse(k=2)])
    assert [node.text for node in engine.query("refund").source_nodes] == VARIED
