"""Model-written texts for tests."""

SENSIBLE = {
    "osmosis": "Osmosis is like people moving between two rooms through a narrow door. Water can slip through the thin "
    "wall of a cell, but salt cannot. The water drifts toward the side that holds more salt. It keeps moving until "
    "both sides are equally salty. This is why a raisin swells when you soak it.",
    "compound interest": "Compound interest is like a snowball rolling down a hill. The bank adds a little money to "
    "your savings each year. The next year, it pays you on that new money too. The bigger the ball gets, the more "
    "snow it picks up. After many years, a small sum can grow into a large one.",
    "vaccination": "Vaccination is like a fire drill for the body. The shot shows your immune system a harmless piece "
    "of a germ. Your cells practise fighting it and remember what it looks like. When the real germ arrives, they "
    "already know what to do. The illness is stopped before it can spread.",
    "plate tectonics": "The outer layer of the Earth resembles the cracked shell of a boiled egg. Each piece floats on "
    "hot rock and creeps a few centimetres a year. Where two pieces collide, mountains rise. Where they scrape past "
    "each other, the ground shakes. Geologists call this slow movement plate tectonics.",
    "recursion": "Recursion is like a set of nesting dolls. You open one doll and find a smaller one inside. In a "
    "program, a function calls itself on a smaller part of the problem. It stops at the tiniest case, which needs no "
    "more work. Then the answers are passed back up, one by one.",
    "Ohm's law": "Think of electricity as water in a garden hose. Voltage is the pressure that pushes the water along. "
    "Current is the amount that flows, and resistance is a kink in the hose. Ohm's law says that more pressure gives "
    "more flow, while a tighter kink gives less.",
}
STORIES = [
    "Ben got a red bike for his birthday. He did not know how to ride it, so his aunt held the seat. He fell twice, "
    "but he got up again. Then she let go, and he rode all the way down the street. He was so glad that he rang the "
    "bell for an hour. They still laugh about it.",
    "A small cat lived in our barn. She was shy, so she hid when we came in. I left her some milk every night. One "
    "night she came out and sat on my foot. I did not move, because I wanted her to stay. Now she sleeps on my bed, "
    "and I call her Pip.",
    "It was the last game of the year, and we were one goal down. I passed the ball to Sam. He kicked it as hard as "
    "he could, and it went in. We all jumped and shouted. Our coach took us out for pizza, and we talked about that "
    "kick all night.",
]
EASY = SENSIBLE["compound interest"]
HARD_SENTENCE = (
    "Amortisation schedules presuppose the periodic capitalisation of accrued liabilities, notwithstanding "
    "heterogeneous jurisdictional stipulations concerning the enforceability of usurious contractual provisions."
)
