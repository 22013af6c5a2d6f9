"""The chains, couplings, metrics and bounds that come with mixwell."""
