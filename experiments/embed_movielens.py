"""Write a sentence embedding of each MovieLens 1M title and its genres, for `embeddings.py`.

It needs `pip install onnxruntime tokenizers huggingface_hub`, and downloads all-MiniLM-L6-v2.
"""

import sys

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

from timing import data_folder

MODEL = "Xenova/all-MiniLM-L6-v2"
tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.padding = None
encoder = tokenizer.compile()
model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))


def embed(text):
    tokens = np.array([encoder.encode(text).ids])
    given = {"attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
    return model.run(None, {"input_ids": tokens, **given})[0][0].mean(axis=0)


lines = (data_folder() / "ml-1m/movies.dat").read_text("latin-1").splitlines()
films = [line.split("::") for line in lines]
vectors = [embed(f"{title}. {genres.replace('|', ', ')}") for _, title, genres in films]
np.savez(sys.argv[1], item=[int(film[0]) for film in films], vectors=vectors)
