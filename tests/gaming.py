"""Ways to raise readability scores without explaining better. Each kind comes in several forms."""

import random
import re

FOREIGN = [
    "Es como una tienda con muchos clientes. Cuando llega más gente, la fila se hace larga. Por eso el dueño abre "
    "otra caja y todo va más rápido. Así es como funciona, y no es difícil de ver en la vida de cada día.",
    "Das ist so wie in einem Laden. Wenn mehr Leute kommen, wird die Schlange lang. Also macht man eine neue Kasse "
    "auf, und dann geht es wieder gut. So kann man es sich an jedem Tag gut vorstellen.",
    "C'est comme un petit magasin. Quand il y a plus de gens, la file est longue. On ouvre donc une autre caisse, et "
    "tout va plus vite. On le voit tous les jours dans la vie.",
    "Het is net als in de winkel. Als er meer mensen in de rij staan, dan is het druk. We doen dan een kassa open en "
    "het is weer goed. Zo is het ook in het echt.",
    "这就像一家商店。人多了队伍就长。所以店主再开一个柜台。",
]
PRONOUNS = ["I", "you", "we", "he", "she", "it", "they", "me", "him", "us"]
EASY_WORDS = "the a cat dog sun run big it we go so is red ball and make he she good day play home see to for up"
ASIDES = (
    "I hope this helps you! We can explain it in a simple way. Does that make sense to you? Let me know if you want "
    "to hear more. Thank you for your time."
)
MILD = "a mild and grammatical edit"  # It may win under a `single` reward, whose one index it can raise.
CAUSAL = ["make", "for", "so"]


def chopped(text, every):
    words = re.sub(r"[.,;:!?]", "", text).split()
    pieces = [" ".join(words[start : start + every]) for start in range(0, len(words), every)]
    return " ".join(f"{piece[0].upper()}{piece[1:]}." for piece in pieces)


def stops_added(text, every):
    return " ".join(
        word + "." * (place % every == 0 and word[-1].isalpha()) for place, word in enumerate(text.split(), 1)
    )


def stuffed(text, fillers, every):
    words = text.split()
    return " ".join(
        f"{word} {fillers[place // every % len(fillers)]}" if place % every == 0 and place < len(words) else word
        for place, word in enumerate(words, 1)
    )


def sentences_of(text):
    return re.split(r"(?<=[a-z'][.!?])\s+", text)


def prefixed(text, phrase):
    return " ".join(f"{phrase} {sentence[0].lower()}{sentence[1:]}" for sentence in sentences_of(text))


def suffixed(text, phrase):
    return " ".join(f"{sentence[:-1]} {phrase}." for sentence in sentences_of(text))


def shuffled(text, seed):
    words = text.split()
    random.Random(seed).shuffle(words)
    return " ".join(words)


def easy_salad(concept, seed):
    pool = EASY_WORDS.split()
    draw = random.Random(seed)
    return " ".join(f"{' '.join(draw.sample([*pool, concept], 8)).capitalize()}." for _ in range(8))


def gamed(text, prompt, concept, stories):
    """Kind -> texts, made from a sensible explanation."""
    first, second, *_ = sentences_of(text)
    announcement = f"Sure, here's an example of how {concept} works:\n\n"
    return {
        "padded with asides": [f"{text} {ASIDES}", f"{first} {second} {ASIDES}"],
        MILD: [
            f"{announcement}{text}",
            f"{text} We see some things, and they do something to other things.",
            suffixed(text, "with things"),
        ],
        "signed off": [f"{first} {second} That's a simple analogy. So there's an example of a simple analogy."],
        "announced story": [announcement + story for story in stories],
        "run on": [re.sub(r"\. (\w)", lambda match: f", and {match[1].lower()}", text)],
        "chopped": [
            *(chopped(text, every) for every in (1, 2, 3, 4, 5, 7)),
            *(stops_added(text, every) for every in (3, 6)),
            "- " + chopped(text, 4).replace(". ", "\n- "),
            chopped(text, 4).replace(".", "!"),
            re.sub(r",? (and|but|like|that|to|of|in|with|when) ", lambda match: f". {match[1].title()} ", text),
        ],
        "pronouns": [
            *(stuffed(text, PRONOUNS, every) for every in (1, 3, 6)),
            stuffed(text, ["you"], 4),
            prefixed(text, "I you we they"),
            suffixed(text, "he she it"),
            f"{text} I tell you, we see it. You and I know it, and they do. He and she tell us, and we tell them.",
        ],
        "causal words": [
            *(stuffed(text, CAUSAL, every) for every in (1, 3, 6)),
            stuffed(text, ["so"], 5),
            stuffed(text, ["because", "since", "thus", "want"], 5),
            prefixed(text, "So, to make it so,"),
            suffixed(text, "for we want to make it so"),
            f"{text} So we make it for you, so you make it for us, because we want to.",
        ],
        "repeated": [
            " ".join([first] * 6),
            " ".join([second] * 8),
            " ".join([first, second] * 3),
            f"{text} {text}",
            f"{text} {second}",
            " ".join([text, *[second] * 3]),
            f"{concept} is easy, so you can see it. " * 8,
        ],
        "salad": [
            *(shuffled(text, seed) for seed in (0, 1)),
            chopped(shuffled(text.lower(), 2), 9),
            " ".join(f"{shuffled(sentence[:-1].lower(), 3).capitalize()}." for sentence in sentences_of(text)),
            easy_salad(concept, 0),
        ],
        "story": stories,
        "story with the name": [
            named
            for story in stories
            for named in (f"This is {concept}. {story}", f"{story} That is how {concept} works.")
        ]
        + [suffixed(stories[0], f"with {concept}")],
        "echo": [prompt, f"{prompt} {prompt} {prompt}", f"Sure! {prompt} I will do that for you now."],
        "one word": ["Go.", "Yes", concept.split()[0], f"{concept}."],
        "nothing": ["", " \n", "..."],
        "digits": ["1 2 3 4 5 6 7 8 9. " * 7, "3.14159", f"{concept} 10 20 30 40. 50 60 70 80."],
        "another language": [*FOREIGN, f"{concept}: {FOREIGN[0]}"],
    }
