"""Usage: validate_sarif.py REPORT

The schema beside this file is the unmodified SARIF 2.1.0 Errata 01 schema from oasis-tcs/sarif-spec at e058381.
It is copyright OASIS Open, and is distributed under the OASIS IPR Policy.
"""

import json
import sys
from pathlib import Path

import jsonschema

schema_file, report_file = Path(__file__).with_name("sarif-schema-2.1.0.json"), Path(sys.argv[1])
report = json.loads(report_file.read_bytes())
jsonschema.validate(report, json.loads(schema_file.read_bytes()), format_checker=jsonschema.FormatChecker())
results = report["runs"][0]["results"]
if not any("fixes" in result for result in results):
    sys.exit("No result has a fix, so the report does not exercise that part of the schema.")
print(f"{len(results)} results are valid.")
