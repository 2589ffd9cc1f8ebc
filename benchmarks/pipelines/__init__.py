"""Each pipeline is defined once, and every project that builds it is rendered from that."""
