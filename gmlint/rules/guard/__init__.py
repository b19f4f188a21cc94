"""The `guard` family: the change loosens gmlint's policy, waives a finding or edits a protected file."""
