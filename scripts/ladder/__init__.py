"""Saves the results of the C++ programs, generates the report, and times Python libraries."""
