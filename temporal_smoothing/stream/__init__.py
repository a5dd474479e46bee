"""Pairing by stamp, and the pipeline that the node and the commands share."""
