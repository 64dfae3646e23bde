"""Rows from CSV, workbooks, Parquet and DataFrames."""
