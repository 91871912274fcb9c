"""The ways in that stand between an agent and its tools, and fold output unasked."""
