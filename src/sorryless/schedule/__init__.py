"""The loop that takes sources into the plan graph, chooses jobs and records their results."""
