"""Texts for the scorer's tests, written for them."""

STORY = (
    "Tom had a little dog. The dog liked to run, and Tom ran with him every day. One day the dog saw a red ball. "
    "He ran to get it, but the ball fell in the pond. Tom was sad because he loved that ball. "
    "So the dog jumped in and brought it back. Tom gave him a big hug, and they went home to eat."
)
TREATISE = (
    "The institutional determinants of monetary credibility remain a matter of considerable theoretical controversy. "
    "Conventional explanations emphasize the delegation of discretionary authority to independent agencies, "
    "whose reputational incentives mitigate inflationary expectations. Comparative evidence has nevertheless "
    "indicated substantial heterogeneity across jurisdictions with nominally equivalent statutory arrangements. "
    "Subsequent analyses attributed this discrepancy to unobserved variation in fiscal capacity."
)
EXPLANATION = (
    "A cell is like a small town. It has a wall that lets some things in and keeps others out. "
    "The nucleus is the town hall, and it holds the plans for everything that's built. "
    'Tiny "power plants" turn food into energy, so the well-run town never goes dark. '
    "When the town grows too big, it splits in two."
)
