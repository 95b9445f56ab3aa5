"""From a reply to a suite to a score: extract, fill, prune, search, measure."""
