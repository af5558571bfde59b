"""SelfBLEU as Texygen computes it."""

from statistics import fmean

from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu


def nltk_self_bleu(texts, order=3):
    weights, smoothing = [1 / order] * order, SmoothingFunction().method1
    return fmean(sentence_bleu(texts[:i] + texts[i + 1 :], text, weights, smoothing) for i, text in enumerate(texts))
