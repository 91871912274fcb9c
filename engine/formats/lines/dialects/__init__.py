"""What refold knows of particular tools: one module for each family, each rule with an example."""
