"""Connections, transactions and compiled statements, for SQLite and PostgreSQL."""
