"""scan.py CATALOG TABLE FILTERS: scans a table with PyIceberg, once for each row filter.

CATALOG is a JSON object of catalog properties, and FILTERS a JSON array. Prints, for each filter,
how many files the scan plans and the rows that it gives.
"""

import json
import sys

from pyiceberg.catalog import load_catalog

properties, name, filters = sys.argv[1:]
table = load_catalog("baler", **json.loads(properties)).load_table(name)
scans = [table.scan(row_filter=text) for text in json.loads(filters)]
results = [{"files": len(list(scan.plan_files())), "rows": scan.to_arrow().to_pylist()} for scan in scans]
json.dump(results, sys.stdout, default=str)
