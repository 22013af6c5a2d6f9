"""Results on their way out: as sentences, tables, JSON and HTML."""
