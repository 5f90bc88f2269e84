"""Decisions as pure functions of plain values: no network, database, clock or model."""
