"""Detects credentials in text, and redacts them in everything that gmlint prints or stores."""
