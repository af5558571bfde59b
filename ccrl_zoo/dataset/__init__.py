"""Sets of scored answers: sampling them, keeping them on disk, and reading scores back from them."""
