# The paper's eight concepts, trained and evaluated on alike.
paper_only: true
