"""The `temporal-smoothing` command."""
