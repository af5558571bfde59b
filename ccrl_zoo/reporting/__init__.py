"""Statistics, tables, plots and pages, from run folders and sets of answers."""
