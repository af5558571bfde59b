"""Sequence classifiers, and bases for them, made on the spot."""

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, PreTrainedTokenizerFast

from support import WORDS

SPECIAL = ["[UNK]", "[PAD]", "[CLS]", "[SEP]"]
VOCABULARY = [*SPECIAL, *sorted(WORDS[3:])]  # Not the ids of the tiny policy.


def save_classifier(folder, architecture="bert", window=64, labels=("score",), **changes):
    """With no labels, the encoder has no head."""
    core = Tokenizer(models.WordLevel({word: number for number, word in enumerate(VOCABULARY)}, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    core.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=core, pad_token="[PAD]").save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    settings = {"vocab_size": len(VOCABULARY), "max_position_embeddings": window, "pad_token_id": 1, **sizes, **changes}
    config = AutoConfig.for_model(architecture, id2label=dict(enumerate(labels)) or None, **settings)
    torch.manual_seed(0)
    (AutoModelForSequenceClassification if labels else AutoModel).from_config(config).save_pretrained(folder)
    return str(folder)
