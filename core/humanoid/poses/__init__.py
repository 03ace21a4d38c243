"""Generating and measuring T-, A- and I-poses."""
