"""Writing what was kept as text or as token shards."""
