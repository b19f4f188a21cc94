"""Rules for code that is unimplemented, elided or syntactically broken."""
