"""Print an encoder's name and reference embeddings from sentence-transformers, as a Rust test fixture.

Usage: python reference_embeddings.py NAME > tests/fixtures/reference_embeddings.json
"""

import json
import sys

from sentence_transformers import SentenceTransformer  # type: ignore[import-not-found]

TEXTS = [
    "I was charged twice, please refund me!",
    "",
    "Café crème costs £3.50 — naïve? 很好 👍 unreimbursable",
    "The parcel left the warehouse on Monday, and nobody has seen it since. " * 30,
]

if __name__ == "__main__":
    model = SentenceTransformer(sys.argv[1], device="cpu")
    model.max_seq_length = 256
    embeddings = model.encode(TEXTS, normalize_embeddings=True).tolist()
    rounded_embeddings = [[round(component, 4) for component in embedding] for embedding in embeddings]
    print(json.dumps([sys.argv[1], list(zip(TEXTS, rounded_embeddings, strict=True))], separators=(",", ":")))
