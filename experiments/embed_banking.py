"""Write two models' embeddings of Banking77's questions, for `defaults.py`.

It needs `pip install sentence-transformers pandas`, and downloads the models.
"""

import sys

import numpy as np
import pandas as pd
from sentence_transformers import SentenceTransformer

from timing import data_folder

# Each with the prefix that it was trained to see before a question.
MODELS = {"sentence-transformers/all-MiniLM-L6-v2": "", "intfloat/e5-small-v2": "query: "}

questions = pd.read_csv(data_folder() / "selection/banking77.csv")["text"].tolist()
vectors = {
    name.partition("/")[2]: SentenceTransformer(name).encode(questions, prompt=prefix)
    for name, prefix in MODELS.items()
}
np.savez(sys.argv[1], **vectors)
