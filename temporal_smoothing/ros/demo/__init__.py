"""The three nodes as a private graph, with a fourth that records them."""
