"""What the nodes share: their process, parameters, subscriptions and DDS profile."""
