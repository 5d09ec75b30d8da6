"""What is made of scores: groups, patterns and evaluations."""
