"""Inline waivers, stored waivers and baselines: the ways to accept a finding."""
