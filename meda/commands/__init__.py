"""One module a group of commands. Each imports its heavy libraries when it runs."""
