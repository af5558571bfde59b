"""Measures one logits processor on one model: loops when greedy, likelihood of human text, and copying."""

import math
from dataclasses import dataclass

import torch
from torch import nn
from transformers import AutoModelForCausalLM, AutoTokenizer

from ccrl_zoo.engine.drawing import Request, Sampling
from ccrl_zoo.engine.heads import Heads
from ccrl_zoo.engine.tuned import TunedPath
from ccrl_zoo.records.reading import Records

PROMPT, ANSWER = 32, 128  # tokens
PASSAGE, CUE, COPIES = 48, 4, (6, 24)
COPY_REQUEST = "\n\nHere is the same text again, word for word:\n\n"
RUN = 4
FLOOR = 0.01
"""A banned token would cost infinitely much, so the bounded cost mixes in this share of the unchanged distribution."""


class FineHead(nn.Module):
    """GPT-2's logits lie near -100, where bf16 has steps of 0.5. Here their shared offset stays in fp32."""

    def __init__(self, weight):
        super().__init__()
        self.mean = weight.detach().mean(0)
        self.centred = nn.Linear(*weight.shape[::-1], bias=False, device="meta")
        self.centred.weight = nn.Parameter((weight.detach() - self.mean).bfloat16())

    def forward(self, hidden):
        return self.centred(hidden).float().add_((hidden.float() @ self.mean)[..., None])


@dataclass
class Reading:
    """A model's logits on fixed texts. Every processor studied changes only tokens of the context, so a text's own
    tokens (each named by its first position) and one column for all others give exact results."""

    tokens: torch.Tensor
    logits: torch.Tensor
    start: int

    @classmethod
    @torch.no_grad()
    def of(cls, model, texts, start, pool):
        """`pool` joins the other tokens' logits into one."""
        tokens = (texts[:, :, None] == texts[:, None, :]).byte().argmax(-1)
        rows = []
        for some, named in zip(texts.split(4), tokens.split(4), strict=True):
            full = model(some[:, :-1], logits_to_keep=texts.shape[1] - start, use_cache=False).logits
            index = some[:, None, :].expand(-1, full.shape[1], -1)
            own = full.gather(2, index).masked_fill((named != torch.arange(named.shape[1]))[:, None], -math.inf)
            rows.append(torch.cat([own, pool(full.scatter_(2, index, -math.inf), 2, keepdim=True)], 2))
        return cls(tokens, torch.cat(rows), start)

    def adjusted(self, processor):
        steps = enumerate(self.logits.unbind(1), self.start)
        return torch.stack([processor(self.tokens[:, :end], logits.clone()) for end, logits in steps], 1)

    def logp(self, logits):
        return logits.log_softmax(2).gather(2, self.tokens[:, self.start :, None])[..., 0]


def load(name):
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
    head = FineHead(model.lm_head.weight)
    model.bfloat16().lm_head = head
    return model, AutoTokenizer.from_pretrained(name)


def passages(path, tokenizer, part, count):
    """[count, PROMPT + ANSWER] tokens from the even (part 0) or odd rows, spread over the file."""
    texts = [record.text() for record in Records(path)][part::2]
    rows = [row[: PROMPT + ANSWER] for row in tokenizer(texts)["input_ids"] if len(row) >= PROMPT + ANSWER]
    if len(rows) < count:
        raise SystemExit(f"{path} needs {2 * count} rows whose `text` has at least {PROMPT + ANSWER} tokens.")
    return torch.tensor(rows[:: len(rows) // count][:count])


def read_human(model, texts):
    return Reading.of(model, texts, PROMPT, torch.logsumexp)


def read_copies(model, tokenizer, texts):
    request = torch.tensor(tokenizer(COPY_REQUEST)["input_ids"]).expand(len(texts), -1)
    rows = torch.cat([texts[:, :PASSAGE], request, texts[:, : CUE + max(COPIES)]], 1)
    return Reading.of(model, rows, rows.shape[1] - max(COPIES), torch.amax)


def likelihood(human, processor):
    """Nats a token lost on the human continuations."""
    gain = human.logp(human.adjusted(processor)) - human.logp(human.logits)
    losses = -(FLOOR + (1 - FLOOR) * gain.double().exp()).log().mean(1)
    return {
        "cost": losses.mean().item(),
        "cost_error": losses.std().item() / len(losses) ** 0.5,
        "unbounded_cost": -gain.mean().item(),
        "banned": gain.isinf().float().mean().item(),
    }


def copying(copies, processor):
    """Greedy decoding copies a span exactly if, and only if, each true token is the likeliest after the true ones."""
    right = copies.adjusted(processor).argmax(2) == copies.tokens[:, copies.start :]
    return {f"copy_{length}": right[:, :length].all(1).float().mean().item() for length in COPIES}


@torch.no_grad()
def continuations(model, texts, processor):
    requests = [Request(tuple(row), None) for row in texts[:, :PROMPT].tolist()]
    sampling = Sampling(ANSWER, 0, (model.config.eos_token_id,), [processor])
    found = dict(TunedPath(model).sample(requests, sampling, Heads(), len(requests)))
    return [list(found[row].tokens) for row in range(len(requests))]


def repetition(answers):
    """An answer loops if most runs of four tokens in its second half stood in it before."""
    shares = [_repeated_share(answer) for answer in answers]
    return {
        "loops": sum(share > 0.5 for share in shares) / len(answers),
        "repeated": sum(shares) / len(answers),
        "length": sum(map(len, answers)) / len(answers),
    }


def _repeated_share(answer):
    runs = [tuple(answer[start : start + RUN]) for start in range(len(answer) - RUN + 1)]
    late = range(len(runs) // 2, len(runs))
    return sum(runs[place] in runs[:place] for place in late) / max(len(late), 1)
