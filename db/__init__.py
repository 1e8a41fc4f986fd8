"""Tables, migrations and connections, for SQLite and PostgreSQL."""
