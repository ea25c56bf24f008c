"""Running a user's own Python code as an agent, recording the files that it loads, and deciding what code to trust."""
