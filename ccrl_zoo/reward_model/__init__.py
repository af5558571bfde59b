"""Learns a reward from ranked answers (Cai et al., Eq. 5 and 6), and scores texts with any sequence classifier."""
