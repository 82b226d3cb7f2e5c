"""Generates report/NAME from results/NAME. It runs nothing and measures nothing."""
