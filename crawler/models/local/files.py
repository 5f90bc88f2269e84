"""The files of a model, as published and as converted."""

POOLING_FILE = "1_Pooling/config.json"
SENTENCEPIECE_FILE = "sentencepiece.bpe.model"
TOKENIZER_FILE = "tokenizer.json"

MODEL_FILE = "model.bin"  # CTranslate2's weights

# Conversion adds these to CTranslate2's own.
DETAILS_FILE = "forage.json"
HEAD_FILE = "head.npz"
