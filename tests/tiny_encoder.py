"""A sentence encoder made on the spot. With no layers, it averages one vector for each word."""

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast


def save_encoder(folder, synonyms):
    """Words in one group of `synonyms` share a vector; the groups lie at right angles, and other words are zero."""
    groups = [["[UNK]"], *synonyms]
    vocabulary = {word: place for place, word in enumerate(word for group in groups for word in group)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    model = BertModel(
        BertConfig(vocab_size=len(vocabulary), hidden_size=64, num_hidden_layers=0, num_attention_heads=1)
    )
    with torch.no_grad():
        for weight in model.embeddings.position_embeddings.weight, model.embeddings.token_type_embeddings.weight:
            weight.zero_()
        axes = torch.eye(64)[::2] - torch.eye(64)[1::2]  # At right angles, and unchanged in direction by LayerNorm.
        axes[0] = 0
        model.embeddings.word_embeddings.weight[:] = axes[[axis for axis, group in enumerate(groups) for _ in group]]
    model.save_pretrained(folder)
    return str(folder)
