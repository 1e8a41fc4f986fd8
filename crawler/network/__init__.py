"""Everything that sends a request, and the rules of conduct that it follows."""
