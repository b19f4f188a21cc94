"""Evidence in the rest of a change that explains why an assertion or a test was removed or altered."""
