"""Algorithm 1 of Miksik, Munoz, Bagnell and Hebert (ICRA 2013)."""
