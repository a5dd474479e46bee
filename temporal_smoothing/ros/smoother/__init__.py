"""The smoother node. Start reading at node.py."""
