"""Collects the tests of a file, and traces the assertions, marks and mocks of each by abstract interpretation."""
